//! The fitted candidates side by side. Choosing one puts it in every pane.

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::table::{self, Heading, Table};
use super::{LEAVE, NEXT, PREVIOUS};
use crate::files::output::{Grid, Value};
use crate::tui::analysis::Analysis;
use crate::tui::analysis::fitting::{self, Fits};
use crate::tui::context::{Scene, key_in};
use crate::tui::draw::Canvas;
use crate::tui::keymap::Keymap;
use crate::tui::panes::bars::log_likelihood;

pub(super) static KEYMAP: Keymap = Keymap {
    title: "Fitted models",
    keys: &[
        &table::DOWN,
        &table::UP,
        &key_in::<Analysis>("<Enter>", "Use this model; u undoes it", |cx| {
            fitting::switch(cx, cx.own.fits.table.selected)
        })
        .hint("⏎ use"),
        &NEXT,
        &PREVIOUS,
        &LEAVE,
    ],
    commands: &[],
};

pub(super) fn draw(scene: &Scene<Analysis>, area: Rect, canvas: &mut Canvas) {
    let (Fits { candidates, best, table, .. }, theme) = (&scene.own.fits, canvas.theme);
    let area = super::under_overview(scene, area, candidates.len() as u16 + 6, canvas);
    let inner = canvas.frame(area, "Fitted models", true);
    let number = |title, width| Heading { title, width, is_text: false };
    let headings = [
        number("states", 6),
        number("ln P", 12),
        number("params", 6),
        number("AIC", 11),
        number("BIC", 11),
        number("agreed", 6),
    ];
    let list = Rect { height: inner.height.saturating_sub(2), ..inner };
    Table { sort: usize::MAX, ..*table }.draw(&headings, list, canvas, |index| {
        let (candidate, criteria) = (&candidates[index], candidates[index].criteria);
        let mark = if candidate.trained.model == **scene.model() { "▸ " } else { "" };
        let verdict = match criteria.bic() - candidates[*best].criteria.bic() {
            _ if candidate.spurious => Span::styled("at the floor", theme.warning()),
            _ if index == *best => Span::styled("best", theme.good()),
            gap => Span::styled(format!("BIC {gap:+.1}"), theme.dim()),
        };
        vec![
            format!("{mark}{}", candidate.trained.model.states.len()).into(),
            log_likelihood(criteria.log_likelihood).into(),
            criteria.parameters.to_string().into(),
            format!("{:.1}", criteria.aic()).into(),
            format!("{:.1}", criteria.bic()).into(),
            format!("{}/{}", candidate.agreed, candidate.restarts).into(),
            verdict,
        ]
    });
    if let Some(chosen) = candidates.get(table.selected) {
        let note = format!("▸ is in use. Lower AIC and BIC are better. {}.", chosen.agreement());
        canvas.prose(inner, list.height.into(), &note, theme.dim());
    }
}

pub(super) fn grid(scene: &Scene<Analysis>) -> Grid {
    let rows = scene.own.fits.candidates.iter().map(|candidate| {
        let criteria = candidate.criteria;
        let [score, aic, bic] =
            [criteria.log_likelihood, criteria.aic(), criteria.bic()].map(Value::Nats);
        let agreed = Value::Text(format!("{} of {}", candidate.agreed, candidate.restarts));
        (
            candidate.trained.model.states.len().to_string(),
            vec![score, Value::Count(criteria.parameters), aic, bic, agreed],
        )
    });
    Grid {
        corner: "states".into(),
        titles: ["ln P", "parameters", "AIC", "BIC", "agreed"].map(String::from).into(),
        rows: rows.collect(),
    }
}
