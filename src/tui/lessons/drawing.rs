//! A path of the user's own, against Viterbi's.

use std::sync::Arc;

use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::desk::{self, Desk, LESSON, Lesson, Work};
use super::paths::{mark, partings, spelled, window};
use crate::engine::Method;
use crate::explain::{Cell, Quantity};
use crate::math::{Wide, significant};
use crate::model::{Codes, counted};
use crate::tui::panes::why;
use crate::tui::{App, Canvas, Keymap, Lit, Mark, key, text};

pub(super) static KEYMAP: Keymap = Keymap {
    title: "While drawing a path",
    keys: &[
        key("j <Down>", "Move the path down at this step", |app| bend(app, 1)).hint("↑↓ bend"),
        key("k <Up>", "Move the path up at this step", |app| bend(app, -1)),
        key("v", "Take Viterbi's path", |app| take(app, Method::Viterbi)).hint("v Viterbi"),
        key("o", "Take γ's pick at each step", |app| take(app, Method::Posterior)).hint("o best γ"),
        key("f", "Take the filter's pick at each step", |app| take(app, Method::Filter))
            .hint("f filter"),
        key("<Esc>", "Leave", App::close::<Drawing>),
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

pub(super) fn open(app: &mut App) {
    open_from(app, None);
}

pub(super) fn open_from(app: &mut App, states: Option<Codes>) {
    app.cursor.quantity = Quantity::Delta;
    desk::open_on_data(app, Drawing { states: states.map(Arc::new), verdict: Work::default() });
}

fn bend(app: &mut App, by: isize) {
    app.with(|drawing: &mut Drawing, app| {
        let Some(states) = drawing.states.as_mut().filter(|path| app.cursor.step < path.len())
        else {
            return;
        };
        let state = (app.cursor.state as isize + by).rem_euclid(app.model().states.len() as isize);
        Arc::make_mut(states).set(app.cursor.step, Some(state as usize));
        drawing.verdict = Work::default();
    });
}

fn take(app: &mut App, method: Method) {
    let (engine, data, at) =
        (Arc::clone(app.engine()), Arc::clone(app.data()), app.cursor.sequence);
    let decode = move |job: &crate::tui::Job| {
        engine.watching(job.watch.clone()).decode(&data[at..=at], method)
    };
    app.spawn(LESSON, decode, |app, paths| match paths {
        Ok(mut paths) => open_from(app, paths.pop().map(|path| path.states)),
        Err(error) => app.warn(error),
    });
}

impl Drawing {
    /// The factors that the path takes on at the cursor's step.
    fn explanation(&self, app: &App) -> Option<crate::explain::Explanation> {
        Some(why::explainer(app)?.path_step(self.states.as_ref()?, app.cursor.step))
    }
}

impl Lesson for Drawing {
    const KEYMAP: &'static Keymap = &KEYMAP;

    fn draw(&self, app: &App, canvas: &mut Canvas) {
        let (desk, theme) =
            (Desk::draw(app, canvas, "Your path ◆", "Can you beat it?"), canvas.theme);
        desk.remark(canvas, &[
            "A path's chance is one product: π, then a and b for each step. None beats Viterbi's.",
            "γ picks each step alone, so its path may be worse, or impossible.",
        ]);
        let found =
            app.checkpoints().and_then(|checkpoints| Some((checkpoints, checkpoints.path()?)));
        let (Some(states), Some((checkpoints, best))) = (&self.states, found) else {
            self.verdict.or_say(desk.main, canvas);
            return;
        };
        let (verdict, most) = (self.verdict.get(), Wide::from_ln(best.log_probability));
        let write = |chance| app.numbers.write(chance, 6);
        let room = usize::from(desk.main.width).saturating_sub(12 + write(most).len().max(10));
        let rows = [
            ("yours", &**states, verdict.map(|it| it.chance)),
            ("Viterbi", &best.states, Some(most)),
        ];
        for (row, (label, path, chance)) in rows.into_iter().enumerate() {
            let mut line = Line::from(Span::styled(text::pad(label, 9), theme.dim()));
            line.extend(spelled(app, path, Some(&best.states), window(app, room), room));
            line.push_span(format!(" {}", chance.map_or("…".into(), write)).bold());
            canvas.line(desk.main, row, line);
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
        canvas.prose(desk.main, 3, &words, style);
        if let Some(why) = self.explanation(app) {
            let row = canvas.prose(desk.main, 6, &why.formula(), theme.dim());
            canvas.line(desk.main, row, format!("  = {}", why.conclusion(6)));
        }
    }

    fn mark(&self, _: &App, cell: Cell) -> Option<Mark> {
        mark(self.states.as_ref()?, cell)
    }

    fn lit(&self, app: &App) -> Option<Lit> {
        let mut lit = self.explanation(app).map(|why| why::inputs(app, why)).unwrap_or_default();
        let before = self.states.as_ref().zip(app.cursor.step.checked_sub(1));
        lit.cells.extend(
            before.and_then(|(path, step)| Some(Quantity::Delta.at(step, path.get(step)?))),
        );
        Some(lit)
    }

    fn refresh(&mut self, app: &mut App) {
        let suits = |path: &Arc<Codes>| {
            path.len() == app.sequence().len() && path.bound() <= app.model().states.len()
        };
        if !self.verdict.is_current(app) && !self.states.as_ref().is_some_and(suits) {
            self.states =
                app.checkpoints().and_then(|it| Some(Arc::new(it.path()?.states.clone())));
        }
        let states = self.states.clone().unwrap_or_default();
        if app.cursor.step < states.len() {
            app.cursor.state = states.get(app.cursor.step).unwrap_or(0);
        }
        self.verdict.keep_up(
            app,
            |it: &mut Self| &mut it.verdict,
            move |engine, sequence, checkpoints| {
                let chance = Wide::from_ln(engine.path_log_probability(sequence, &states)?);
                let differences =
                    checkpoints.path().map_or(0, |best| partings(&states, &best.states).count());
                Ok(Verdict { chance, differences })
            },
        );
    }
}
