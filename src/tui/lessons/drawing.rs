//! A path of the user's own, against Viterbi's.

use std::sync::Arc;

use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::path_text::{differing_steps, mark, spelled, window};
use super::workspace::{self, LESSON, Lesson, Work, Workspace};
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
        &key("j <Down>", "Move the path down at this step", |cx| bend(cx, 1)).hint("↑↓ bend"),
        &key("k <Up>", "Move the path up at this step", |cx| bend(cx, -1)),
        &key("v", "Take Viterbi's path", |cx| take(cx, Method::Viterbi)).hint("v Viterbi"),
        &key("o", "Take γ's pick at each step", |cx| take(cx, Method::Posterior)).hint("o best γ"),
        &key("f", "Take the filter's pick at each step", |cx| take(cx, Method::Filter))
            .hint("f filter"),
        &key("<Esc>", "Leave", |cx| cx.close::<Drawing>()),
    ],
    commands: &[],
};

#[derive(Default)]
struct Drawing {
    /// `None` until Viterbi's path is known, to start from.
    states: Option<Arc<Codes>>,
    verdict: Work<Verdict>,
}

struct Verdict {
    chance: Wide,
    /// The steps that are not Viterbi's.
    differences: usize,
}

pub(super) fn open(cx: &mut Context) {
    open_from(cx, None);
}

pub(super) fn open_from(cx: &mut Context, states: Option<Codes>) {
    cx.cursor.quantity = Quantity::Delta;
    workspace::open_on_data(cx, Drawing { states: states.map(Arc::new), verdict: Work::default() });
}

fn bend(cx: &mut Context, by: isize) {
    cx.with(|drawing: &mut Drawing, cx| {
        let Some(states) = drawing.states.as_mut().filter(|path| cx.cursor.step < path.len())
        else {
            return;
        };
        let state = (cx.cursor.state as isize + by).rem_euclid(cx.model().states.len() as isize);
        Arc::make_mut(states).set(cx.cursor.step, Some(state as usize));
        drawing.verdict = Work::default();
    });
}

fn take(cx: &mut Context, method: Method) {
    let (engine, data, at) = (Arc::clone(cx.engine()), Arc::clone(cx.data()), cx.cursor.sequence);
    let decode =
        move |job: &JobHandle| engine.watching(job.watch.clone()).decode(&data[at..=at], method);
    cx.spawn(LESSON, decode, |cx, paths| match paths {
        Ok(mut paths) => open_from(cx, paths.pop().map(|path| path.states)),
        Err(error) => cx.warn(error),
    });
}

impl Drawing {
    /// The factors that the path takes on at the cursor's step.
    fn explanation(&self, session: &Session) -> Option<crate::explain::Explanation> {
        Some(why::explainer(session)?.path_step(self.states.as_ref()?, session.cursor.step))
    }
}

impl Lesson for Drawing {
    const KEYMAP: &'static Keymap = &KEYMAP;

    fn draw(&self, scene: &Scene, canvas: &mut Canvas) {
        let (workspace, theme) =
            (Workspace::draw(scene, canvas, "Your path ◆", "Can you beat it?"), canvas.theme);
        workspace.remark(canvas, &[
            "A path's chance is one product: π, then a and b for each step. None beats Viterbi's.",
            "γ picks each step alone, so its path may be worse, or impossible.",
        ]);
        let found =
            scene.checkpoints().and_then(|checkpoints| Some((checkpoints, checkpoints.path()?)));
        let (Some(states), Some((checkpoints, best))) = (&self.states, found) else {
            self.verdict.or_say(workspace.main, canvas);
            return;
        };
        let (verdict, most) = (self.verdict.get(), Wide::from_ln(best.log_probability));
        let write = |chance| scene.ui.numbers.write(chance, 6);
        let room = usize::from(workspace.main.width).saturating_sub(12 + write(most).len().max(10));
        let rows = [
            ("yours", &**states, verdict.map(|it| it.chance)),
            ("Viterbi", &best.states, Some(most)),
        ];
        for (row, (label, path, chance)) in rows.into_iter().enumerate() {
            let mut line = Line::from(Span::styled(text::pad(label, 9), theme.dim()));
            line.extend(spelled(scene, path, Some(&best.states), window(scene, room), room));
            line.push_span(format!(" {}", chance.map_or("…".into(), write)).bold());
            canvas.line(workspace.main, row, line);
        }
        let (words, style) = match verdict {
            None => (String::new(), Style::new()),
            Some(Verdict { chance, .. }) if chance.is_zero() => {
                ("Your path is impossible: one of its factors is 0.".into(), theme.warning())
            }
            Some(&Verdict { chance, differences }) => {
                let share =
                    text::percent(chance / Wide::from_ln(checkpoints.score().log_likelihood));
                let differs = format!("Yours differs at {}", counted(differences, "step"));
                let standing = match most / chance {
                    _ if differences == 0 => "This is Viterbi's path".into(),
                    ratio if ratio.to_f64() < 1.0 + 1e-9 => format!("A tie. {differs}"),
                    ratio => {
                        format!("Viterbi's is {} times as likely. {differs}", significant(ratio, 4))
                    }
                };
                (format!("{standing}, and has {share} of the total."), Style::new())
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
        if !self.verdict.is_current(cx) && !self.states.as_ref().is_some_and(suits) {
            self.states = cx.checkpoints().and_then(|it| Some(Arc::new(it.path()?.states.clone())));
        }
        let states = self.states.clone().unwrap_or_default();
        if cx.cursor.step < states.len() {
            cx.cursor.state = states.get(cx.cursor.step).unwrap_or(0);
        }
        self.verdict.keep_up(
            cx,
            |it: &mut Self| &mut it.verdict,
            move |engine, sequence, checkpoints| {
                let chance = Wide::from_ln(engine.path_log_probability(sequence, &states)?);
                let differences = checkpoints
                    .path()
                    .map_or(0, |best| differing_steps(&states, &best.states).count());
                Ok(Verdict { chance, differences })
            },
        );
    }
}
