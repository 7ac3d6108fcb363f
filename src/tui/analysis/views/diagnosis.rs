//! Is the model any good? The findings, above the plots that they rest on.

use std::sync::Arc;

use ratatui::layout::{Constraint, Layout, Rect, Size};
use ratatui::text::{Line, Span};

use super::keys::{LEAVE, NEXT, PREVIOUS};
use super::panels::panels;
use super::plots::{notice, plot_places};
use crate::engine::Engine;
use crate::engine::diagnose::{Diagnosis, Verdict};
use crate::files::output::{Grid, Value};
use crate::model::printable;
use crate::tui::context::{Context, Scene, key_in};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::session::JobHandle;

const JOB: &str = "diagnosing";

pub(super) static KEYMAP: Keymap = Keymap {
    title: "Diagnostics",
    keys: &[
        &key_in::<Checks>("<Right> l", "Next plot, column or state", |cx| turn(cx, 1))
            .hint("←→ plots"),
        &key_in::<Checks>("<Left> h", "The plot before", |cx| turn(cx, -1)),
        &key_in::<Checks>("<Down> j", "Later findings", |cx| scroll(cx, 1)).hint("↑↓ findings"),
        &key_in::<Checks>("<Up> k", "Earlier findings", |cx| scroll(cx, -1)),
        &NEXT,
        &PREVIOUS,
        &LEAVE,
    ],
    commands: &[],
};

#[derive(Default)]
pub(super) struct Checks {
    report: Option<Report>,
    asked: Option<u64>,
    first_finding: usize,
    first_panel: usize,
}

struct Report {
    /// Its model has the names that the diagnosis refers to, whatever has been edited since.
    engine: Arc<Engine>,
    revision: u64,
    outcome: Result<Diagnosis, String>,
}

impl Checks {
    fn diagnosis(&self) -> Option<&Diagnosis> {
        self.report.as_ref()?.outcome.as_ref().ok()
    }
}

fn turn(cx: &mut Context<Checks>, by: isize) {
    let checks = &mut *cx.own;
    let count = checks.diagnosis().map_or(1, |diagnosis| panels(diagnosis).len());
    checks.first_panel = (checks.first_panel + count).saturating_add_signed(by) % count;
}

fn scroll(cx: &mut Context<Checks>, by: isize) {
    let checks = &mut *cx.own;
    let last = checks.diagnosis().map_or(0, |diagnosis| diagnosis.findings.len().saturating_sub(1));
    checks.first_finding = checks.first_finding.saturating_add_signed(by).min(last);
}

pub(super) fn refresh(cx: &mut Context<Checks>, is_shown: bool) {
    let revision = cx.revision();
    if cx.is_running(JOB) {
        if !is_shown {
            cx.cancel(JOB);
            cx.own.asked = None;
        }
    } else if is_shown && cx.own.asked.replace(revision) != Some(revision) {
        let (engine, data) = (Arc::clone(cx.engine()), Arc::clone(cx.data()));
        let frozen = cx.frozen().clone();
        let work = move |job: &JobHandle| {
            let outcome = engine
                .watching(job.watch.clone())
                .diagnose_frozen(&data, &frozen)
                .map_err(|error| error.to_string());
            Report { engine, revision, outcome }
        };
        cx.spawn(JOB, work, |cx, report| cx.own.report = Some(report));
    }
}

pub(super) fn draw(scene: &Scene<Checks>, area: Rect, canvas: &mut Canvas) {
    let (checks, theme) = (scene.own, canvas.theme);
    let Some((report, diagnosis)) = checks.report.as_ref().zip(checks.diagnosis()) else {
        let why = checks.report.as_ref().and_then(|report| report.outcome.as_ref().err());
        let words = why.map_or("Checking the model against the data…", String::as_str);
        return notice("Findings", words, area, canvas);
    };
    let lines =
        findings(diagnosis, checks.first_finding, area.width.saturating_sub(6).into(), canvas);
    let most = area.height.saturating_sub(10).max(area.height / 2);
    let rows = (findings(diagnosis, 0, area.width.saturating_sub(6).into(), canvas).len() + 2)
        .min(most.into());
    let [above, below] =
        Layout::vertical([Constraint::Length(rows as u16), Constraint::Fill(1)]).areas(area);
    let inner = canvas.frame(above, "Findings", true);
    if lines.len() > inner.height.into() {
        canvas.caption(
            above,
            above.height.saturating_sub(1),
            Span::styled("↓ more", theme.accent()),
        );
    }
    canvas.paragraph(inner, lines);
    if report.revision != scene.revision() {
        canvas.buffer.set_style(inner, theme.dim());
        canvas.caption(above, 0, Span::styled("updating…", theme.lit()));
    }

    let panels = panels(diagnosis);
    let places = plot_places(below, panels.len(), Size::new(40, 14));
    let shown = places.len();
    for (at, place) in (checks.first_panel..).zip(places) {
        panels[at % panels.len()].draw(report.engine.model(), place, canvas);
    }
    if shown < panels.len() {
        let more = format!("→ {} more", panels.len() - shown);
        canvas.caption(below, below.height.saturating_sub(1), Span::styled(more, theme.accent()));
    }
}

/// The findings from the `first`, with the doubts at the top.
fn findings(
    diagnosis: &Diagnosis,
    first: usize,
    width: usize,
    canvas: &Canvas,
) -> Vec<Line<'static>> {
    let (theme, mut lines) = (canvas.theme, Vec::new());
    for (verdict, mark, style) in [
        (Verdict::Doubt, "✗", theme.warning()),
        (Verdict::Note, "•", theme.lit().not_underlined()),
        (Verdict::Good, "✓", theme.good()),
    ] {
        let found = diagnosis.findings.iter().filter(|finding| finding.verdict == verdict);
        lines.extend(found.map(|finding| (mark, style, printable(&finding.sentence))));
    }
    let wrapped = lines.iter().skip(first).take(200).flat_map(|(mark, style, sentence)| {
        let marks = std::iter::once(*mark).chain(std::iter::repeat(" "));
        let line = |(mark, words): (&str, &str)| {
            Line::from(vec![Span::styled(format!("{mark} "), *style), words.to_owned().into()])
        };
        marks.zip(text::wrap(sentence, width)).map(line)
    });
    wrapped.collect()
}

/// The findings with the doubts at the top, if they are about the model as it is now.
pub(super) fn grid(scene: &Scene<Checks>) -> Option<Grid> {
    let report = scene.own.report.as_ref().filter(|it| it.revision == scene.revision())?;
    let mut findings = Vec::from_iter(&report.outcome.as_ref().ok()?.findings);
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.verdict as usize));
    let rows = findings.into_iter().map(|it| {
        (
            it.verdict.to_string(),
            [it.topic.name(), &it.sentence].map(|text| Value::Text(text.into())).into(),
        )
    });
    Some(Grid {
        corner: "verdict".into(),
        titles: ["topic", "finding"].map(String::from).into(),
        rows: rows.collect(),
    })
}
