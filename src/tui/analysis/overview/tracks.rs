//! The tracks of the overview, one above another.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use super::digest::{Bin, Digest, Spread};
use super::series::{self, Series, draw_label, visible};
use super::state::Overview;
use super::window::Ruler;
use crate::model::Values;
use crate::tui::context::Scene;
use crate::tui::draw::{Canvas, glyphs, text};
use crate::tui::labels::short_name;
use crate::tui::plot::{self, Plot};
use crate::tui::session::Session;

/// With fewer steps than this, symbols have no trend to plot.
pub(super) const LONG: usize = 60;

/// Whether states need textures, because there is no colour or only ASCII.
pub(super) fn is_plain(session: &Session) -> bool {
    !session.theme().has_colour() || session.launch.look.ascii
}

/// What fills the ribbon where it is in `state`.
pub(super) fn texture(session: &Session, state: usize) -> &'static str {
    if is_plain(session) { glyphs::texture(state) } else { "█" }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Track {
    /// The observations.
    Data,
    /// γ of one state as a line, over the symbols.
    Curve(usize),
    /// Viterbi's states in one row.
    Ribbon,
    /// Where Viterbi is in one state.
    Lane(usize),
    /// The mean γ of one state.
    Posterior(usize),
    /// 1 − the largest γ.
    Doubt,
    /// −ln P(the observation | those before it).
    Surprise,
    /// The steps at which Viterbi misses a known state.
    Mistakes,
}

impl Track {
    /// The tracks for the cursor's sequence that fit in `height` rows, each with its rows.
    pub fn plan_for(scene: &Scene<Overview>, height: usize) -> Vec<(Self, usize)> {
        let (states, sequence) = (scene.model().states.len(), scene.sequence());
        if scene.model().symbols().is_some() && sequence.len() < LONG {
            // In place of the symbols' trend it plots γ, which changes with each update.
            let (state, ribbon) = (states - 1 - scene.own.choice % states, usize::from(height > 6));
            return vec![(Self::Curve(state), height - ribbon), (Self::Ribbon, ribbon)];
        }
        let data_rows = series::wanted_rows(&scene.own.signals);
        Self::plan(height, states, sequence.labels.is_some(), data_rows)
    }

    /// Adds tracks in order of importance while they fit.
    fn plan(height: usize, states: usize, labelled: bool, data_rows: usize) -> Vec<(Self, usize)> {
        // The data keeps at least this much, and gets whatever is left over.
        let data_rows = data_rows.min(height * 3 / 4).max((height * 9).div_ceil(20));
        let mut spare = height.saturating_sub(1 + data_rows);
        let mut take = |rows: usize| spare.checked_sub(rows).map(|left| spare = left).is_some();
        let mistakes = labelled && take(1);
        let doubt = take(1);
        let posterior = take(states);
        let lanes = states > 1 && take(states - 1);
        let surprise = take(1);
        let tall = 1 + (0..2).filter(|_| posterior && take(states)).count();
        let mut plan = match lanes {
            true => (0..states).map(|state| (Self::Lane(state), 1)).collect(),
            false => vec![(Self::Ribbon, 1)],
        };
        plan.extend(mistakes.then_some((Self::Mistakes, 1)));
        plan.extend((0..states).filter(|_| posterior).map(|state| (Self::Posterior(state), tall)));
        plan.extend(doubt.then(|| (Self::Doubt, 1 + usize::from(take(1)))));
        plan.extend(surprise.then(|| (Self::Surprise, 1 + usize::from(take(1)))));
        let used: usize = plan.iter().map(|&(_, rows)| rows).sum();
        plan.insert(0, (Self::Data, height.saturating_sub(used)));
        plan
    }
}

/// What the tracks are drawn from.
pub(super) struct Tracks<'a> {
    pub scene: &'a Scene<'a, Overview>,
    pub digest: &'a Digest,
    pub ruler: &'a Ruler,
    /// One for each column.
    pub bins: Vec<Bin>,
}

impl Tracks<'_> {
    pub fn draw(&self, track: Track, gutter: Rect, area: Rect, canvas: &mut Canvas) {
        if area.is_empty() {
            return;
        }
        let (theme, states) = (canvas.theme, &self.scene.model().states);
        let cells = usize::from(gutter.width);
        let (label, style) = match track {
            Track::Data => {
                let area = self.symbols(area, canvas);
                let series =
                    Series { digest: self.digest, steps: self.ruler.steps.clone(), gutter };
                return series.draw(&self.scene.own.signals, area, canvas);
            }
            Track::Curve(state) => return self.curve(state, gutter, area, canvas),
            Track::Ribbon => {
                self.ribbon(area, canvas);
                ("Viterbi".into(), theme.dim())
            }
            Track::Lane(state) => {
                let total =
                    |bin: &Bin| bin.visits.iter().map(|&steps| f64::from(steps)).sum::<f64>();
                let share = |bin: &Bin| visible(f64::from(bin.visits[state]) / total(bin));
                self.bars(area, canvas, share, theme.state(state));
                (short_name(states, state, cells), theme.state(state).bold())
            }
            Track::Posterior(state) => {
                // The top eighth stays clear, to separate this track from the one above.
                let room = 1.0 - 1.0 / (8.0 * f64::from(area.height));
                let letter = if canvas.is_ascii { "P" } else { "γ" };
                self.bars(area, canvas, |bin| room * bin.share(state), theme.state(state));
                (
                    format!("{letter} {}", short_name(states, state, cells.saturating_sub(2))),
                    theme.state(state),
                )
            }
            Track::Doubt => {
                let most = 1.0 - 1.0 / states.len().clamp(2, 4) as f64;
                self.bars(area, canvas, |bin| bin.doubt.mean().unwrap_or(0.0) / most, theme.dim());
                ("doubt".into(), theme.dim())
            }
            Track::Surprise => {
                let peaks =
                    self.bins.iter().map(|bin| bin.surprise.value).filter(|peak| peak.is_finite());
                let Spread { low, high, .. } = Spread::over(peaks);
                // Where all peaks are alike, as over a few symbols, none should stand out.
                let share = |bin: &Bin| (bin.surprise.value - low) / (high - low).max(2.0);
                self.bars(area, canvas, share, theme.border());
                ("surprise".into(), theme.dim())
            }
            Track::Mistakes => {
                let share = |bin: &Bin| visible(bin.mistakes as f64 / bin.doubt.count as f64);
                self.bars(area, canvas, share, theme.warning());
                ("mistakes".into(), theme.dim())
            }
        };
        draw_label(gutter, usize::from(gutter.height) - 1, &label, style, canvas);
    }

    fn bars(&self, area: Rect, canvas: &mut Canvas, share: impl Fn(&Bin) -> f64, style: Style) {
        plot::columns(canvas, area, self.bins.iter().map(share), style);
    }

    /// A column shows its commonest state and its rarest, so that a short segment is never lost.
    fn ribbon(&self, area: Rect, canvas: &mut Canvas) {
        let theme = canvas.theme;
        let mut sole = Vec::new();
        for (column, bin) in self.bins.iter().enumerate() {
            let rarest =
                bin.visited().rev().min_by_key(|&(_, steps)| steps).map(|(state, _)| state);
            let pair = bin.main_state().zip(rarest);
            sole.push(pair.filter(|(main, rarest)| main == rarest).map(|(main, _)| main));
            let Some((main, rarest)) = pair else { continue };
            let (below, above) = (main.max(rarest), main.min(rarest));
            let [low, high] = [below, above].map(|state| f64::from(bin.visits[state]));
            let level = glyphs::level((low / (low + high)).clamp(0.125, 0.875));
            let span = match theme.state(above).fg {
                _ if main == rarest => Span::styled(texture(self.scene, main), theme.state(main)),
                None => Span::raw(level),
                Some(colour) => Span::styled(level, theme.state(below).bg(colour)),
            };
            canvas.put(area, column, 0, span);
        }
        let mut column = 0;
        for run in sole.chunk_by(|a, b| a == b) {
            if let Some(state) = run[0] {
                let name = text::fit(&self.scene.model().states[state], 24);
                if let Some(spare @ 2..) = run.len().checked_sub(text::width(&name)) {
                    canvas.put(
                        area,
                        column + spare / 2,
                        0,
                        Span::styled(name, theme.state(state).reversed()),
                    );
                }
            }
            column += run.len();
        }
    }

    fn curve(&self, state: usize, gutter: Rect, area: Rect, canvas: &mut Canvas) {
        let area = if area.height > 3 { self.symbols(area, canvas) } else { area };
        let (steps, theme) = (&self.ruler.steps, canvas.theme);
        let plot = Plot { area, x: steps.start as f64..steps.end as f64, y: 0.0..1.0 };
        let point =
            |step: usize| (step as f64 + 0.5, self.digest.over(step..step + 1).share(state));
        plot.path(canvas, &steps.clone().map(point).collect::<Vec<_>>(), theme.state(state));
        let rows = usize::from(area.height);
        if rows >= 3 {
            draw_label(gutter, 0, "1", theme.dim(), canvas);
            draw_label(gutter, rows - 1, "0", theme.dim(), canvas);
        }
        let cells = usize::from(gutter.width).saturating_sub(3);
        let label = format!("P({})", short_name(&self.scene.model().states, state, cells));
        draw_label(gutter, (rows - 1) / 2, &label, theme.state(state), canvas);
    }

    /// Writes the symbols on the last row of `area`, if each has a cell. Returns the rest of
    /// `area`.
    fn symbols(&self, area: Rect, canvas: &mut Canvas) -> Rect {
        let (Values::Symbols(codes), Some(names)) =
            (&self.scene.sequence().values, self.scene.model().symbols())
        else {
            return area;
        };
        let cells = self.ruler.columns / self.ruler.steps.len().max(1);
        if cells == 0 {
            return area;
        }
        let row = usize::from(area.height) - 1;
        for step in self.ruler.steps.clone() {
            let name = codes.get(step).map_or("?", |symbol| names[symbol].as_str());
            let name = text::fit(name, if cells > 2 { cells - 1 } else { cells });
            let column = self.ruler.middle(step).saturating_sub(text::width(&name) / 2);
            canvas.put(area, column, row, name);
        }
        Rect { height: area.height - 1, ..area }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_fills_its_height_and_always_shows_the_states() {
        for (height, states) in
            (1..60).flat_map(|height| [1, 2, 5, 256].map(|states| (height, states)))
        {
            let plan = Track::plan(height, states, true, 9);
            assert_eq!(plan.iter().map(|&(_, rows)| rows).sum::<usize>(), height);
            assert!(matches!(plan[1].0, Track::Ribbon | Track::Lane(0)));
        }
    }
}
