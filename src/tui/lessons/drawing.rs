//! A path that the user draws, compared with the Viterbi path.

use std::sync::Arc;

use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::path_text::{differing_steps, mark, path_line, window};
use super::workspace::{self, LESSON, Lesson, Task, Workspace};
use crate::engine::Method;
use crate::explain::{Cell, Quantity};
use crate::math::{Wide, significant};
use crate::model::{Codes, counted};
use crate::tui::context::{Context, Scene, key};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::panes::why;
use crate::tui::session::{JobHandle, Session};
use crate::tui::state::{Lit, Mark};

pub(super) static KEYMAP: Keymap = Keymap {
    title: "While drawing a path",
    keys: &[
        &key("j <Down>", "Move the path down at this step", |cx| change_state(cx, 1))
            .hint("↑↓ move"),
        &key("k <Up>", "Move the path up at this step", |cx| change_state(cx, -1)),
        &key("v", "Take Viterbi's path", |cx| start_from_decoding(cx, Method::Viterbi))
            .hint("v Viterbi"),
        &key("o", "Take the state with the largest γ at each step", |cx| {
            start_from_decoding(cx, Method::Posterior)
        })
        .hint("o best γ"),
        &key("f", "Take the filter's likeliest state at each step", |cx| {
            start_from_decoding(cx, Method::Filter)
        })
        .hint("f filter"),
        &key("<Esc>", "Leave", |cx| cx.close::<Drawing>()),
    ],
    commands: &[],
};

#[derive(Default)]
struct Drawing {
    /// The drawn path. It starts as the Viterbi path, and is `None` until that is known.
    states: Option<Arc<Codes>>,
    score: Task<PathScore>,
}

struct PathScore {
    /// The joint probability of the path and the data.
    probability: Wide,
    /// The number of steps at which it differs from the Viterbi path.
    differences: usize,
}

pub(super) fn open(cx: &mut Context) {
    open_from(cx, None);
}

pub(super) fn open_from(cx: &mut Context, states: Option<Codes>) {
    cx.cursor.quantity = Quantity::Delta;
    workspace::open_on_data(cx, Drawing { states: states.map(Arc::new), score: Task::default() });
}

fn change_state(cx: &mut Context, by: isize) {
    cx.with(|drawing: &mut Drawing, cx| {
        let Some(states) = drawing.states.as_mut().filter(|path| cx.cursor.step < path.len())
        else {
            return;
        };
        let state = (cx.cursor.state as isize + by).rem_euclid(cx.model().states.len() as isize);
        Arc::make_mut(states).set(cx.cursor.step, Some(state as usize));
        drawing.score = Task::default();
    });
}

fn start_from_decoding(cx: &mut Context, method: Method) {
    let (engine, data, at) = (Arc::clone(cx.engine()), Arc::clone(cx.data()), cx.cursor.sequence);
    let decode =
        move |job: &JobHandle| engine.watching(job.watch.clone()).decode(&data[at..=at], method);
    cx.spawn(LESSON, decode, |cx, paths| match paths {
        Ok(mut paths) => open_from(cx, paths.pop().map(|path| path.states)),
        Err(error) => cx.warn(error),
    });
}

impl Drawing {
    /// The factors of the path's probability that belong to the cursor's step.
    fn explanation(&self, session: &Session) -> Option<crate::explain::Explanation> {
        Some(why::explainer(session)?.path_step(self.states.as_ref()?, session.cursor.step))
    }
}

impl Lesson for Drawing {
    const KEYMAP: &'static Keymap = &KEYMAP;

    fn draw(&self, scene: &Scene, canvas: &mut Canvas) {
        let workspace = Workspace::draw(scene, canvas, "Your path ◆", "Can you beat it?");
        let theme = canvas.theme;
        let product = match scene.model().transitions.durations() {
            Some(_) => {
                "A path's probability is a product of π, a, b and its stays. Viterbi's is the largest."
            }
            None => {
                "A path's probability is a product: π, then a and b for each step. Viterbi's is the largest."
            }
        };
        workspace.draw_remarks(
            canvas,
            &[product, "γ picks each step alone, so its path may be worse, or impossible."],
        );
        let found =
            scene.checkpoints().and_then(|checkpoints| Some((checkpoints, checkpoints.path()?)));
        let (Some(states), Some((checkpoints, best))) = (&self.states, found) else {
            self.score.get_or_explain(workspace.main, canvas);
            return;
        };
        let (score, best_probability) = (self.score.get(), Wide::from_ln(best.log_probability));
        let write = |probability| scene.ui.numbers.write(probability, 6);
        let room = usize::from(workspace.main.width)
            .saturating_sub(12 + write(best_probability).len().max(10));
        let rows = [
            ("yours", &**states, score.map(|it| it.probability)),
            ("Viterbi", &best.states, Some(best_probability)),
        ];
        for (row, (label, path, probability)) in rows.into_iter().enumerate() {
            let mut line = Line::from(Span::styled(text::pad(label, 9), theme.dim()));
            line.extend(path_line(scene, path, Some(&best.states), window(scene, room), room));
            line.push_span(format!(" {}", probability.map_or("…".into(), write)).bold());
            canvas.line(workspace.main, row, line);
        }
        let (words, style) = match score {
            None => (String::new(), Style::new()),
            Some(PathScore { probability, .. }) if probability.is_zero() => {
                ("Your path is impossible: one of its factors is 0.".into(), theme.warning())
            }
            Some(&PathScore { probability, differences }) => {
                let share =
                    text::percent(probability / Wide::from_ln(checkpoints.score().log_likelihood));
                let differs = format!("Yours differs at {}", counted(differences, "step"));
                let comparison = match best_probability / probability {
                    _ if differences == 0 => "This is Viterbi's path".into(),
                    ratio if ratio.to_f64() < 1.0 + 1e-9 => format!("A tie. {differs}"),
                    ratio => {
                        format!("Viterbi's is {} times as likely. {differs}", significant(ratio, 4))
                    }
                };
                (format!("{comparison}, and has {share} of the total."), Style::new())
            }
        };
        canvas.prose(workspace.main, 3, &words, style);
        if let Some(why) = self.explanation(scene) {
            let row = canvas.prose(workspace.main, 6, &why.formula(), theme.dim());
            canvas.line(workspace.main, row, format!("  = {}", why.conclusion(6)));
        }
    }

    fn mark(&self, _: &Session, cell: Cell) -> Option<Mark> {
        mark(self.states.as_ref()?, cell)
    }

    fn lit(&self, session: &Session) -> Option<Lit> {
        let mut lit =
            self.explanation(session).map(|why| why::inputs(session, why)).unwrap_or_default();
        let before = self.states.as_ref().zip(session.cursor.step.checked_sub(1));
        lit.cells.extend(
            before.and_then(|(path, step)| Some(Quantity::Delta.at(step, path.get(step)?))),
        );
        Some(lit)
    }

    fn refresh(&mut self, cx: &mut Context) {
        let suits = |path: &Arc<Codes>| {
            path.len() == cx.sequence().len() && path.bound() <= cx.model().states.len()
        };
        if !self.score.is_current(cx) && !self.states.as_ref().is_some_and(suits) {
            self.states = cx.checkpoints().and_then(|it| Some(Arc::new(it.path()?.states.clone())));
        }
        let states = self.states.clone().unwrap_or_default();
        if cx.cursor.step < states.len() {
            cx.cursor.state = states.get(cx.cursor.step).unwrap_or(0);
        }
        self.score.keep_current(
            cx,
            |it: &mut Self| &mut it.score,
            move |engine, sequence, checkpoints| {
                let probability = Wide::from_ln(engine.path_log_probability(sequence, &states)?);
                let differences = checkpoints
                    .path()
                    .map_or(0, |best| differing_steps(&states, &best.states).count());
                Ok(PathScore { probability, differences })
            },
        );
    }
}
