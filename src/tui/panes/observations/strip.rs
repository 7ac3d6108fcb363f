//! One strip of consecutive steps, with a line for each row.

use std::cell::Cell;
use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::rows::{Row, TITLE, title};
use crate::explain::word_ends;
use crate::tui::context::Scene;
use crate::tui::draw::{Canvas, glyphs, text};
use crate::tui::editing::observations::Editor;
use crate::tui::labels::{seen, short_name, value, widest};
use crate::tui::panes::trellis::{Decodings, page_beside};
use crate::tui::session::Session;
use crate::tui::state::{Lit, Pane};

const SAME_AS_VITERBI: &str = "as Viterbi";
/// The most columns of a state's name.
const NAME: usize = 12;

pub(super) struct Strip<'a> {
    scene: &'a Scene<'a>,
    area: Rect,
    steps: Range<usize>,
    /// The cells from one step to the next.
    pitch: usize,
    /// Where the editor is about to insert, which takes a column of its own.
    insertion: Option<usize>,
    /// Whether a run was drawn without its state's name.
    has_unnamed_run: Cell<bool>,
}

impl<'a> Strip<'a> {
    /// The strips of `lines` each that fill `area`, around the cursor.
    pub fn all(scene: &'a Scene<'a>, area: Rect, lines: usize) -> Vec<Self> {
        let (model, len) = (scene.model(), scene.sequence().len());
        let room = usize::from(area.width).saturating_sub(TITLE);
        let editor =
            scene.layers.get::<Editor>().filter(|editor| !editor.overwrites || editor.at == len);
        let insertion = editor.map(|editor| editor.at);
        let places = len + usize::from(insertion.is_some());
        // The first words of a large vocabulary may all be short.
        let least = |symbols: &[String]| {
            if symbols.len() > 256 && word_ends(scene.model()).is_none() { 8 } else { 1 }
        };
        let value = model.symbols().map_or(6, |symbols| widest(symbols, 10).max(least(symbols)));
        let roomy = value.max(widest(&model.states, NAME)) + 2;
        let pitch = (room / places.max(1)).clamp(value + 1, roomy);
        let pitch = match value {
            _ if scene.is_crowded() => roomy + 1,
            1 if len > 1000 => 1,
            _ => pitch,
        };
        let (across, strips) =
            ((room / pitch).max(1), ((usize::from(area.height) + 1) / (lines + 1)).max(1));
        let shown = match insertion {
            Some(at) => text::page(at, places, across * strips),
            None => page_beside(scene, places, across * strips),
        };
        let step = |place: usize| place - usize::from(insertion.is_some_and(|at| place > at));
        let strip = |strip: usize| {
            let places =
                shown.start + strip * across..shown.end.min(shown.start + (strip + 1) * across);
            let top = area.y + (strip * (lines + 1)) as u16;
            let area = Rect { y: top, height: lines as u16, ..area }.intersection(area);
            let insertion = insertion.filter(|at| places.contains(at));
            Self {
                scene,
                area,
                steps: step(places.start)..step(places.end),
                pitch,
                insertion,
                has_unnamed_run: Cell::new(false),
            }
        };
        (0..shown.len().div_ceil(across).max(1)).map(strip).collect()
    }

    pub fn draw(&self, rows: &[Row], lit: &Lit, canvas: &mut Canvas) {
        let (&Self { scene, area, pitch, .. }, dim) = (self, canvas.theme.dim());
        let picks = |step| Decodings::at(scene, step);
        for (line, &row) in rows.iter().enumerate() {
            canvas.line(area, line, Span::styled(text::fit(&title(scene, row), TITLE - 1), dim));
            match row {
                Row::Time => self.draw_times(line, canvas),
                Row::Seen(column) => self.draw_seen(lit, column, line, canvas),
                Row::Viterbi
                    if !self.steps.is_empty() && viterbi(scene, self.steps.start).is_none() =>
                {
                    let why = if scene.checkpoints().is_some() {
                        "no path explains this data"
                    } else {
                        "…"
                    };
                    canvas.put(area, TITLE, line, Span::styled(why, dim));
                }
                Row::Viterbi => self.draw_states(row, line, canvas, |step| {
                    viterbi(scene, step).filter(|_| !scene.ui.hides_answers)
                }),
                Row::Posterior => {
                    self.draw_states(row, line, canvas, |step| Some(picks(step)?.posterior))
                }
                Row::Filter => {
                    self.draw_states(row, line, canvas, |step| Some(picks(step)?.filter))
                }
                Row::Known => self.draw_states(row, line, canvas, |step| known(scene, step)),
                Row::Words => self.draw_words(line, canvas),
            }
        }
        self.draw_marks(canvas);
        let first = self.steps.start;
        canvas.on_click(area, move |cx, at| {
            cx.ui.focus = Pane::Observations;
            cx.go_to(first + usize::from(at.x - area.x).saturating_sub(TITLE) / pitch);
        });
    }

    fn left(&self, step: usize) -> usize {
        let is_pushed = self.insertion.is_some_and(|at| step >= at);
        TITLE + (step - self.steps.start + usize::from(is_pushed)) * self.pitch
    }

    /// The cells of one value.
    fn cells(&self) -> usize {
        (self.pitch - 1).max(1)
    }

    fn draw_times(&self, line: usize, canvas: &mut Canvas) {
        let times = self.scene.sequence().times.as_ref();
        let label = |step: usize| {
            times.map_or((step + 1).to_string(), |times| text::fit(times.get(step), 20))
        };
        let longest = self.steps.clone().last().map_or(0, |step| text::width(&label(step)));
        let every = [1, 2, 5, 10, 20, 50]
            .into_iter()
            .find(|every| every * self.pitch > longest + 1)
            .unwrap_or(50);
        for step in self.steps.clone().filter(|step| (step + 1) % every == 0) {
            if self.left(step) + longest <= self.area.width.into() {
                canvas.put(
                    self.area,
                    self.left(step),
                    line,
                    Span::styled(label(step), canvas.theme.dim()),
                );
            }
        }
    }

    fn draw_seen(&self, lit: &Lit, column: usize, line: usize, canvas: &mut Canvas) {
        let (scene, theme) = (self.scene, canvas.theme);
        let sequence = scene.sequence();
        for step in self.steps.clone() {
            let shown =
                value(sequence.kind(column), sequence.values.number(step, column), self.cells());
            let style = match () {
                () if step == scene.cursor.step && self.insertion.is_none() => theme.cursor(),
                () if lit.steps.contains(&step) => theme.lit(),
                () => Style::new(),
            };
            canvas.put(self.area, self.left(step), line, Span::styled(shown, style));
        }
        if let Some((at, editor)) = self.insertion.zip(scene.layers.get::<Editor>()) {
            let typed = text::pad(
                if editor.typed().is_empty() { "+" } else { editor.typed() },
                self.cells(),
            );
            canvas.put(
                self.area,
                self.left(at) - self.pitch,
                line,
                Span::styled(typed, theme.cursor()),
            );
        }
    }

    /// Names each step's state if there is room, and else draws each run as a named line.
    fn draw_states(
        &self,
        row: Row,
        line: usize,
        canvas: &mut Canvas,
        state_at: impl Fn(usize) -> Option<usize>,
    ) {
        let states = &self.scene.model().states;
        let is_roomy = widest(states, NAME) < self.pitch;
        // In a crowded row, another decoding is drawn only where it differs from Viterbi's.
        let omits_agreement = !is_roomy && matches!(row, Row::Posterior | Row::Filter);
        let entry = |step| {
            let agrees = omits_agreement
                && state_at(step).is_some_and(|it| Some(it) == viterbi(self.scene, step));
            (step, state_at(step).filter(|_| !agrees), agrees)
        };
        let steps: Vec<_> = self.steps.clone().map(entry).collect();
        let is_joined = |step| !is_roomy && Some(step) != self.insertion;
        let runs: Vec<_> =
            steps.chunk_by(|a, b| (a.1, a.2) == (b.1, b.2) && is_joined(b.0)).collect();
        let width = |run: &[_]| (run.len() - 1) * self.pitch + self.cells();
        for (at, run) in runs.iter().enumerate() {
            let ((first, state, agrees), cells) = (run[0], width(run));
            if agrees && runs.len() == 1 {
                canvas.put(
                    self.area,
                    self.left(first),
                    line,
                    Span::styled(SAME_AS_VITERBI, canvas.theme.dim()),
                );
            }
            let Some(state) = state else { continue };
            let (name, theme) = (short_name(states, state, cells.max(NAME)), canvas.theme);
            let (fill, style) = match has_bands(self.scene) {
                _ if is_roomy => (" ", theme.state(state)),
                // A band of blanks takes a third of the bytes that a line does.
                true => (" ", theme.band(state)),
                false => (glyphs::texture(state), theme.state(state)),
            };
            // A name is never cut. One that is longer than its run follows it, if that space is
            // free.
            let free = runs.get(at + 1).filter(|next| next[0].2).map_or(0, |next| width(next));
            let spans = match cells.checked_sub(text::width(&name)) {
                Some(spare) => vec![Span::styled(name + &fill.repeat(spare), style)],
                None if text::width(&name) <= free => {
                    vec![
                        Span::styled(fill.repeat(cells), style),
                        Span::styled(name, theme.state(state)),
                    ]
                }
                None => {
                    self.has_unnamed_run.set(true);
                    vec![Span::styled(fill.repeat(cells), style)]
                }
            };
            canvas.put(self.area, self.left(first), line, spans);
        }
    }

    /// The legend of the states' colours, if a run was too short to hold its name.
    pub fn state_legend(&self) -> Option<Line<'static>> {
        let (states, theme) = (&self.scene.model().states, self.scene.theme());
        let entry = |state| {
            let swatch = match has_bands(self.scene) {
                true => Span::styled(" ", theme.band(state)),
                false => Span::styled(glyphs::texture(state), theme.state(state)),
            };
            [
                swatch,
                Span::styled(format!(" {} ", short_name(states, state, NAME)), theme.state(state)),
            ]
        };
        self.has_unnamed_run.get().then(|| (0..states.len()).flat_map(entry).collect())
    }

    fn draw_words(&self, line: usize, canvas: &mut Canvas) {
        let Some((ends, symbols)) = word_ends(self.scene.model()).zip(self.scene.model().symbols())
        else {
            return;
        };
        let mut words = Line::default();
        for step in self.steps.clone() {
            let Some(state) = viterbi(self.scene, step) else { return };
            let cells = widest(symbols, 10);
            words.push_span(seen(self.scene.sequence(), step, cells).bold());
            words.extend(ends.contains(&state).then(|| Span::styled("/", canvas.theme.dim())));
        }
        canvas.put(self.area, TITLE, line, words);
    }

    /// A step's mark and what it means: the decodings disagree there, or miss a known state.
    fn mark(&self, step: usize) -> Option<(Span<'static>, &'static str)> {
        let scene = self.scene;
        let cross = Span::styled("✗", scene.theme().warning());
        if scene.checkpoints()?.score().impossible_at == Some(step) {
            return Some((cross, "impossible from here"));
        }
        if let Some(known) = known(scene, step) {
            return (viterbi(scene, step)? != known).then_some((cross, "not the known state"));
        }
        let is_marked =
            scene.is_step_cheap() && !scene.is_crowded() && self.pitch > 1 && !scene.ui.zoomed;
        let picks = is_marked.then(|| Decodings::at(scene, step))??;
        let meaning =
            picks.broken_from.map_or("Viterbi, γ, filter differ", |_| "γ's path cannot happen");
        Some((picks.mark(scene)?, meaning))
    }

    /// What the first mark in view means.
    pub fn legend(&self) -> Option<String> {
        let (mark, meaning) = self.steps.clone().find_map(|step| self.mark(step))?;
        Some(format!("{mark} {meaning}"))
    }

    fn draw_marks(&self, canvas: &mut Canvas) {
        let below = Rect { y: self.area.bottom(), height: 1, ..self.area };
        for step in self.steps.clone() {
            canvas.put(below, self.left(step), 0, self.mark(step).unwrap_or_default().0);
        }
    }
}

/// Whether runs are told apart by colour, and not by texture.
fn has_bands(session: &Session) -> bool {
    session.theme().has_colour() && !session.launch.look.ascii
}

fn viterbi(session: &Session, step: usize) -> Option<usize> {
    session.checkpoints()?.path()?.states.get(step)
}

fn known(session: &Session, step: usize) -> Option<usize> {
    session.sequence().labels.as_ref()?.get(step)
}
