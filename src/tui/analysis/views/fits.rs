//! A table that compares the fitted models. Choosing one makes it the model in every pane.

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::keys::{LEAVE, NEXT, PREVIOUS};
use crate::files::output::{Grid, Value};
use crate::model::{Model, printable};
use crate::tui::analysis::fitting::fits::{Fits, Fitted, adopt_fit};
use crate::tui::analysis::table::{ColumnHeading, List, ListState};
use crate::tui::context::{Scene, key_in};
use crate::tui::draw::Canvas;
use crate::tui::keymap::Keymap;
use crate::tui::panes::bars::log_likelihood;

pub(super) static KEYMAP: Keymap = Keymap {
    title: "Fitted models",
    keys: &[
        &Fits::DOWN,
        &Fits::UP,
        &key_in::<Fits>("<Enter>", "Use this model; u undoes it", |cx| {
            adopt_fit(cx, cx.own.table.selected)
        })
        .hint("⏎ use"),
        &NEXT,
        &PREVIOUS,
        &LEAVE,
    ],
    commands: &[],
};

/// The model's effects, as in `transitions ~ temp + wind; step.mean ~ temp`.
fn effects(model: &Model) -> String {
    let formula = |table| {
        let terms: Vec<_> = model
            .effects
            .on(table)
            .map(|effect| printable(&model.terms()[effect.term].name))
            .collect();
        (!terms.is_empty()).then(|| format!("{} ~ {}", model.short_key(table), terms.join(" + ")))
    };
    let formulas: Vec<_> = model.tables().into_iter().filter_map(formula).collect();
    if formulas.is_empty() { "no terms".into() } else { formulas.join("; ") }
}

pub(super) fn draw(scene: &Scene<Fits>, area: Rect, canvas: &mut Canvas) {
    let (Fits { list, best, table, .. }, theme) = (scene.own, canvas.theme);
    let inner = canvas.frame(area, "Fitted models", true);
    let has_terms = list.iter().any(|fitted| !fitted.model.effects.is_empty());
    let validation = |fitted: &Fitted| fitted.search.as_ref()?.validation.filter(|_| !has_terms);
    let figures = |fitted: &Fitted| {
        let (criteria, tenths) = (fitted.criteria, |value: f64| format!("{value:.1}"));
        let mark = if fitted.model == *scene.model() { "▸ " } else { "" };
        let mut figures = vec![
            ("states", format!("{mark}{}", fitted.model.states.len())),
            ("ln P", log_likelihood(criteria.log_likelihood)),
            ("params", criteria.parameters.to_string()),
            ("AIC", tenths(criteria.aic())),
            ("BIC", tenths(criteria.bic())),
        ];
        if list.iter().all(|fitted| validation(fitted).is_some()) {
            figures.extend(
                validation(fitted)
                    .into_iter()
                    .flat_map(|it| [("ICL", tenths(it.icl)), ("held out", tenths(it.held_out))]),
            );
        }
        figures
    };
    let rows: Vec<_> = list.iter().map(figures).collect();
    let heading = |(at, &(title, _)): (usize, &(&'static str, String))| {
        let width = rows.iter().map(|row| row[at].1.chars().count()).fold(title.len(), usize::max);
        ColumnHeading { title, width, is_text: false }
    };
    let headings: Vec<_> = rows.first().into_iter().flatten().enumerate().map(heading).collect();
    let area = Rect { height: inner.height.saturating_sub(3), ..inner };
    ListState { sort: usize::MAX, ..*table }.draw::<Fits>(&headings, area, canvas, |index| {
        let fitted = &list[index];
        let (verdict, style) = match fitted.criteria.bic() - list[*best].criteria.bic() {
            _ if fitted.is_spurious() => ("spurious".into(), theme.warning()),
            _ if index == *best => ("best".into(), theme.good()),
            gap => (format!("BIC {gap:+.1}"), theme.dim()),
        };
        let figures = rows[index].iter().map(|(_, figure)| Span::raw(figure.clone()));
        figures
            .chain([Span::styled(format!("{verdict:10} "), style)])
            .chain(has_terms.then(|| effects(&fitted.model).into()))
            .collect()
    });
    if let Some(Fitted { search, model, .. }) = list.get(table.selected) {
        let found = search
            .as_ref()
            .map_or("This is the model as you had it".into(), |search| search.agreement());
        let terms = if has_terms {
            format!(
                " It has {}. All are scored on the values that every one observes.",
                effects(model)
            )
        } else {
            String::new()
        };
        canvas.prose(
            inner,
            area.height.into(),
            &format!("▸ is in use. Lower AIC and BIC are better. {found}.{terms}"),
            theme.dim(),
        );
    }
}

pub(super) fn grid(scene: &Scene<Fits>) -> Grid {
    let rows = scene.own.list.iter().map(|Fitted { model, criteria, search, .. }| {
        let [score, aic, bic] =
            [criteria.log_likelihood, criteria.aic(), criteria.bic()].map(Value::Nats);
        let agreed = search
            .as_ref()
            .map_or(String::new(), |search| format!("{} of {}", search.agreed, search.restarts));
        let values = vec![
            score,
            Value::Count(criteria.parameters),
            aic,
            bic,
            Value::Text(agreed),
            Value::Text(effects(model)),
        ];
        (model.states.len().to_string(), values)
    });
    Grid {
        corner: "states".into(),
        titles: ["ln P", "parameters", "AIC", "BIC", "agreed", "effects"].map(String::from).into(),
        rows: rows.collect(),
    }
}
