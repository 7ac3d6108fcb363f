//! The header, with the model's name and the likelihood, and the footer, with the hints.

use ratatui::layout::{Margin, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use crate::explain::Numbers;
use crate::files::Origin;
use crate::files::output::nats_digits;
use crate::math::{Wide, significant};
use crate::model::{Transform, counted, printable};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::{Binding, Keymap};
use crate::tui::session::{FOLLOWING, Session};
use crate::tui::state::Action;

/// The hints that end the line whenever their keys work.
const CONSTANT: [&str; 2] = ["? help", "q quit"];

pub(in crate::tui) fn draw_header(session: &Session, area: Rect, canvas: &mut Canvas) {
    let (area, theme) = (area.inner(Margin::new(1, 0)), canvas.theme);
    if !session.has_model() {
        canvas.line(area, 0, Span::styled("hmm-tui", theme.accent().bold()));
        return;
    }
    let likelihood = canvas.right(area, 0, likelihood(session, area.width));
    let room = usize::from(area.width.saturating_sub(likelihood.width + 2));
    let mut facts = facts(session).into_iter();
    let first = facts.next().unwrap_or_default();
    let name = text::fit(&title(session), room.saturating_sub(first.width() + 3).max(room / 2));
    let mut line = Line::from(name.bold());
    for fact in [first].into_iter().chain(facts) {
        if line.width() + fact.width() + 3 <= room {
            line.extend([Span::styled(" · ", theme.dim()), fact]);
        }
    }
    if line.width() + 10 <= room {
        line.spans.splice(
            ..0,
            [Span::styled("hmm-tui", theme.accent()), Span::styled(" · ", theme.dim())],
        );
    }
    canvas.line(area, 0, line);
}

/// The model's description, as one paragraph.
pub(in crate::tui) fn description(session: &Session) -> Option<String> {
    let words: Vec<_> = session.model().description.as_ref()?.split_whitespace().collect();
    Some(printable(&words.join(" ")).into_owned()).filter(|description| !description.is_empty())
}

pub(in crate::tui) fn description_height(session: &Session) -> u16 {
    let width = usize::from(session.ui.size.width).saturating_sub(2);
    description(session)
        .map_or(0, |description| text::wrap(&description, width).len().min(2) as u16)
}

pub(in crate::tui) fn draw_description(session: &Session, area: Rect, canvas: &mut Canvas) {
    if let Some(description) = description(session) {
        canvas.prose(area.inner(Margin::new(1, 0)), 0, &description, Style::new().italic());
    }
}

fn title(session: &Session) -> String {
    session.model().name.clone().unwrap_or_else(|| match session.document.origin() {
        Origin::BuiltIn(name) => (*name).to_owned(),
        Origin::File { path, .. } => path.file_name().unwrap_or_default().display().to_string(),
        Origin::Memory => "New model".to_owned(),
    })
}

/// The header's notes on the document, the most important first.
fn facts(session: &Session) -> Vec<Span<'static>> {
    let (model, theme, count) = (session.model(), session.theme(), session.data().len());
    let plain = |fact: String| Span::styled(fact, theme.dim());
    let place = || {
        format!(
            "{} {}/{count}",
            text::fit(&session.sequence().name, 16),
            session.cursor.sequence + 1
        )
    };
    let emissions = match model.symbols() {
        Some(symbols) => counted(symbols.len(), "symbol"),
        None => model.emissions.kind().to_string(),
    };
    let facts = [
        session.document.is_unsaved().then(|| Span::styled("unsaved", theme.lit())),
        session.document.is_behind.then(|| Span::styled("differs on disk", theme.warning())),
        (count > 1).then(|| Span::raw(place().trim_start().to_owned())),
        session.is_running(FOLLOWING).then(|| Span::styled("following", theme.good())),
        matches!(session.document.origin(), Origin::BuiltIn(_)).then(|| plain("built-in".into())),
        (!model.normalized).then(|| plain("weights".into())),
        model.reading.transform.filter(|&it| it != Transform::None).map(|it| it.to_string().into()),
        Some(plain(counted(model.states.len(), "state"))),
        Some(plain(emissions)),
        model.transitions.durations().map(|stays| plain(format!("{} stays", stays.kind()))),
    ];
    facts.into_iter().flatten().collect()
}

/// A log-likelihood with two decimals at least, since its differences are what matter.
pub(crate) fn log_likelihood(value: f64) -> String {
    significant(value, nats_digits(value)).replace("inf", "∞")
}

fn likelihood(session: &Session, room: u16) -> Line<'static> {
    let (model, theme) = (session.model(), session.theme());
    let is_density = model.emissions.is_density() || model.has_exact_states();
    let (plain, log) = match (model.normalized, is_density) {
        (false, _) => ("Z", "ln Z"),
        (true, true) => ("p(O)", "ln p"),
        (true, false) => ("P(O)", "ln P"),
    };
    let mut line = Line::default();
    let mut show = |label: &str, value: Option<String>, style: Style| {
        let gap = if line.spans.is_empty() { "" } else { "   " };
        line.push_span(Span::styled(format!("{gap}{label} = "), theme.dim()));
        line.push_span(
            value.map_or(Span::styled("…", theme.dim()), |value| Span::styled(value, style)),
        );
    };
    if session.sequence().is_empty() || session.ui.hides_answers {
        return Line::default();
    }
    let own = session.checkpoints().map(|checkpoints| checkpoints.score().log_likelihood);
    let style = if own == Some(f64::NEG_INFINITY) { theme.warning() } else { Style::new().bold() };
    let is_one = session.data().len() == 1;
    // For long or numeric data, P is shown only in the α view, whose last column sums to it.
    let is_plain = session.ui.numbers == Numbers::Plain && !session.cursor.quantity.is_share();
    if is_one && room >= 60 && (is_plain || !session.opens_on_posterior()) {
        show(plain, own.map(|own| significant(Wide::from_ln(own), 6)), style);
    }
    show(log, own.map(log_likelihood), style);
    if !is_one {
        show("all", session.total().map(log_likelihood), Style::new().bold());
    }
    line
}

pub(in crate::tui) fn draw_footer(
    session: &Session,
    keymaps: &[&'static Keymap],
    area: Rect,
    canvas: &mut Canvas,
) {
    let theme = canvas.theme;
    let everything = Rect::from(session.ui.size);
    match (&session.ui.message, session.progress()) {
        (Some(message), _) => canvas.banner(everything, &message.text, message.style(theme)),
        (None, Some(progress)) => canvas.banner(everything, &progress, theme.accent()),
        (None, None) => draw_hints(session, keymaps, area.inner(Margin::new(1, 0)), canvas),
    }
}

fn draw_hints(session: &Session, keymaps: &[&'static Keymap], area: Rect, canvas: &mut Canvas) {
    // A hint is left out if a mode has rebound one of its keys, since it would be wrong.
    let works = |row: &&Binding| {
        let found =
            row.presses().next().and_then(|key| keymaps.iter().find_map(|map| map.find(key)));
        found.is_some_and(|found| std::ptr::addr_eq(found, *row))
    };
    let rows =
        keymaps.iter().flat_map(|keymap| keymap.keys).copied().filter(|row| !row.hint.is_empty());
    let (last, mut shown): (Vec<_>, Vec<_>) =
        rows.filter(works).partition(|row| CONSTANT.contains(&row.hint));
    let cells = |rows: &[&Binding]| {
        rows.iter().map(|row| text::width(&session.spelled(row.hint)) + 2).sum::<usize>()
    };
    while cells(&shown) + cells(&last) > usize::from(area.width) + 2 && shown.pop().is_some() {}
    let mut column = 0;
    for row in shown.into_iter().chain(last) {
        let hint = session.spelled(row.hint);
        let cells = canvas.put(area, column, 0, Line::from_iter(canvas.theme.hint(&hint)));
        canvas.on_click(cells, |cx, _| cx.request(Action::Invoke(row.keys)));
        column += text::width(&hint) + 2;
    }
}
