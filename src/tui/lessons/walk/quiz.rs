//! Practice in a walk-through: the student types each answer before it is shown.

use crossterm::event::KeyModifiers;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::answers::{Asking, Feedback, Part, Quiz};
use super::position::Walk;
use super::script::Stop;
use crate::explain::practice::{Judgement, Question};
use crate::model::printable;
use crate::tui::context::{Context, key};
use crate::tui::draw::{Canvas, below, text};
use crate::tui::keymap::Keymap;
use crate::tui::overlays::TextInput;
use crate::tui::panes::why::{self, entry};
use crate::tui::session::Session;
use crate::tui::terminal::Input;

pub(in crate::tui::lessons) static KEYMAP: Keymap = Keymap {
    title: "Answering in a walk-through",
    keys: &[
        &key("<Enter>", "Check the answer", |cx| cx.with(Walk::check)).hint("⏎ check"),
        &key("<Tab> ?", "A hint, and after the hints the answer", |cx| cx.with(Walk::hint))
            .hint("Tab hint"),
        &key("<Up>", "Recall the last answer, to correct it", |cx| cx.with(Walk::recall))
            .hint("↑ last answer"),
        &key("<Esc> <C-c>", "Stop answering, and see the tally", |cx| cx.with(Walk::stop_asking))
            .hint("Esc stop"),
    ],
    commands: &[],
};

impl Walk {
    /// Asks for the first thing that is not on screen yet.
    pub(super) fn start_asking(&mut self, cx: &mut Context) {
        if cx.checkpoints().is_some_and(|it| it.score().impossible_at.is_some())
            && self.algorithm.quantity().is_share()
        {
            return cx.warn(
                "The data is impossible under this model, so there is no update to work out",
            );
        }
        let at = self.at + usize::from(self.terms.is_none());
        if at > self.last_question(cx) {
            return cx.warn(
                "Nothing is left to answer. Press g to start again, or Tab for the next algorithm",
            );
        }
        (self.is_playing, self.quiz.shows_tally) = (false, false);
        self.quiz.asking = Some(Asking::default());
        self.go(cx, at);
    }

    fn last_question(&self, session: &Session) -> usize {
        let script = self.script(session);
        script.last() - usize::from(script.stop(script.last()) == Stop::Apply)
    }

    /// The present question, unless there is none or its numbers are not known yet.
    fn question(&self, session: &Session) -> Option<Question> {
        let part = self.quiz.asking.as_ref()?.part;
        let explainer = why::explainer(session).filter(|_| session.trellis().is_some());
        match self.stop(session) {
            Stop::Cell(cell) if part == Part::Backpointer => {
                explainer?.backpointer_question(cell.step, cell.state)
            }
            Stop::Cell(cell) => Some(explainer?.cell_question(cell)),
            Stop::Total => Some(explainer?.total_question(self.algorithm.quantity())),
            Stop::Trace(step) => {
                explainer?.backtrace_question(step, &session.checkpoints()?.path()?.states)
            }
            Stop::Entry(entry) => {
                session.counted.expectation.as_ref()?.question(entry, session.frozen())
            }
            Stop::Start | Stop::Apply => None,
        }
    }

    /// Whether the numbers of the present stop are still being computed.
    fn is_waiting(&self, session: &Session) -> bool {
        match self.stop(session) {
            Stop::Entry(_) => session.is_running(entry::COUNTING),
            _ => session.trellis().is_none() && session.error().is_none(),
        }
    }

    /// Applies `input` if it types an answer, and returns whether it did. A number also starts the
    /// quiz.
    pub(super) fn type_answer(&mut self, cx: &mut Context, input: &Input) -> bool {
        let letter = match input {
            Input::Key(key) if !key.modifiers.contains(KeyModifiers::CONTROL) => key.code.as_char(),
            _ => None,
        };
        if self.quiz.asking.is_none()
            && letter.is_some_and(|it| it.is_ascii_digit() || ".(".contains(it))
        {
            self.start_asking(cx);
            if self.quiz.asking.is_none() {
                return true;
            }
        }
        if letter == Some('?') {
            return false;
        }
        let is_typing = letter.is_some() || matches!(input, Input::Paste(_));
        if is_typing && self.quiz.asking.as_ref().is_some_and(|asking| asking.is_revealed) {
            self.next_question(cx, None);
        }
        self.quiz.asking.as_mut().is_some_and(|asking| asking.field.input(input))
    }

    fn check(&mut self, cx: &mut Context) {
        let (question, is_waiting) = (self.question(cx), self.is_waiting(cx));
        let Some(asking) = self.quiz.asking.as_mut().filter(|_| !is_waiting) else { return };
        let Some(question) = question.filter(|_| !asking.is_revealed) else {
            return self.next_question(cx, None);
        };
        let typed = asking.field.text().trim().to_owned();
        if typed.is_empty() {
            return self.hint(cx);
        }
        let judgement = match question.judge(&typed) {
            Ok(judgement) => judgement,
            Err(error) => {
                asking.feedback =
                    Some(Feedback { text: format!("Not marked: {error}."), judgement: None });
                return;
            }
        };
        if judgement == Judgement::Right {
            self.add_to_tally(true);
            let text = format!("✓ Right: {} = {}", question.subject, question.solution);
            return self.next_question(cx, Some(Feedback { text, judgement: Some(judgement) }));
        }
        let text = match judgement.is_mistake() {
            true => format!("✗ {}: {}", text::fit(&typed, 16), judgement.sentence()),
            false => judgement.sentence().into(),
        };
        asking.feedback = Some(Feedback { text, judgement: Some(judgement) });
        asking.attempt.record(judgement);
        (asking.field, asking.last_typed) = (TextInput::default(), typed);
        self.reveal_after_hints(&question);
    }

    fn hint(&mut self, cx: &mut Context) {
        let question = self.question(cx);
        match (self.quiz.asking.as_mut(), question) {
            (Some(asking), Some(question)) if !asking.is_revealed => {
                asking.attempt.hints += 1;
                asking
                    .feedback
                    .take_if(|feedback| !feedback.judgement.is_some_and(Judgement::is_mistake));
                self.reveal_after_hints(&question);
            }
            _ => self.check(cx),
        }
    }

    fn reveal_after_hints(&mut self, question: &Question) {
        if let Some(asking) =
            self.quiz.asking.as_mut().filter(|it| it.attempt.hints > question.hints.len())
        {
            (asking.is_revealed, asking.field) = (true, TextInput::default());
            self.add_to_tally(false);
        }
    }

    fn recall(&mut self, _: &mut Context) {
        if let Some(asking) = self.quiz.asking.as_mut().filter(|it| !it.is_revealed) {
            asking.field = TextInput::new(&asking.last_typed);
        }
    }

    /// Adds the present question to the tally, unless it is there already.
    fn add_to_tally(&mut self, solved: bool) {
        let Quiz { asking: Some(asking), tally, counted, .. } = &mut self.quiz else { return };
        if counted.insert((self.at, asking.part)) {
            tally.add(&asking.attempt, solved);
        }
    }

    fn next_question(&mut self, cx: &mut Context, feedback: Option<Feedback>) {
        let part = if self.has_backpointer_to_come(cx) { Part::Backpointer } else { Part::Value };
        let at = self.at + usize::from(part == Part::Value);
        let is_over = at > self.last_question(cx);
        self.quiz.asking = (!is_over).then(|| Asking { part, feedback, ..Asking::default() });
        self.quiz.shows_tally = is_over && self.quiz.tally.total() > 0;
        self.go(cx, at.min(self.last_question(cx)));
    }

    /// Ends the quiz. If the question is unanswered, it goes back a stop, so that the answer stays
    /// hidden.
    fn stop_asking(&mut self, cx: &mut Context) {
        let is_open = self.quiz.asking.take().is_some_and(|asking| !asking.is_revealed);
        self.quiz.shows_tally = self.quiz.tally.total() > 0;
        self.go(cx, self.at - usize::from(is_open));
    }
}

/// Draws as many of `paragraphs` as fit whole, leaving out the last ones first.
fn draw_paragraphs(paragraphs: &[(String, Style)], area: Rect, canvas: &mut Canvas) {
    let rows: Vec<_> = paragraphs.iter().map(|(text, _)| canvas.rows(text, area.width)).collect();
    let gap = usize::from(rows.iter().sum::<usize>() + rows.len() <= area.height.into());
    let mut row = gap;
    for (at, (text, style)) in paragraphs.iter().enumerate() {
        if at == 0 || row + rows[at] <= area.height.into() {
            row = canvas.prose(area, row, text, *style) + gap;
        }
    }
}

pub(super) fn draw_question(
    walk: &Walk,
    asking: &Asking,
    session: &Session,
    area: Rect,
    canvas: &mut Canvas,
) {
    let theme = canvas.theme;
    let mut paragraphs =
        Vec::from_iter(asking.feedback.iter().map(|Feedback { text, judgement }| {
            let style = match judgement {
                Some(Judgement::Right) => theme.good(),
                Some(judgement) if !judgement.is_mistake() => theme.accent(),
                _ => theme.warning().not_bold(),
            };
            (printable(text).into_owned(), style)
        }));
    let Some(question) = walk.question(session) else {
        let is_labelled = session.counted.expectation.as_ref().is_some_and(|it| it.is_labelled);
        let words = match walk.is_waiting(session) {
            true => "Working it out…",
            false if is_labelled && matches!(walk.stop(session), Stop::Entry(_)) => {
                "This one needs γ and ξ given the known states, which are not on screen. Press Enter to go on."
            }
            false => "This one has no arithmetic to do by hand. Press Enter to go on.",
        };
        paragraphs.push((words.into(), theme.dim()));
        return draw_paragraphs(&paragraphs, area, canvas);
    };

    let label = text::fit(
        &session.spelled(&format!("{} = ", question.subject)),
        usize::from(area.width) * 2 / 3,
    );
    let taken = canvas.line(area, 0, label.bold()).width;
    let rest = Rect { x: area.x + taken, width: area.width - taken, ..area };
    let mut hints = question.hints.iter().take(asking.attempt.hints).rev();
    if asking.is_revealed {
        canvas.line(rest, 0, Span::styled(question.solution.as_str(), theme.accent().bold()));
        paragraphs.extend(hints.next().map(|hint| (hint.clone(), Style::new())));
        paragraphs
            .push(("That is the answer. Press Enter for the next question.".into(), theme.dim()));
    } else {
        asking.field.draw(rest, canvas);
        paragraphs.extend(hints.next().map(|hint| (format!("Hint: {hint}"), Style::new())));
        paragraphs.extend(question.given.iter().map(|given| (given.clone(), Style::new())));
        paragraphs.extend(hints.map(|hint| (hint.clone(), theme.dim())));
        let how = match question.wants_state() {
            true => "Type a state's name or its number, and press Enter.",
            false => {
                "Type a number, or arithmetic such as (0.1*0.5 + 0.2*0.3) * 0.4, and press Enter."
            }
        };
        paragraphs.extend((asking.attempt.hints == 0).then(|| (how.into(), theme.dim())));
    }
    draw_paragraphs(&paragraphs, below(area, 1), canvas);
}

pub(super) fn draw_tally(walk: &Walk, session: &Session, area: Rect, canvas: &mut Canvas) {
    let (tally, theme) = (&walk.quiz.tally, canvas.theme);
    let is_over = walk.at >= walk.last_question(session);
    let title = format!("{}: {}", if is_over { "Finished" } else { "So far" }, tally.score());
    canvas.line(area, 0, Span::styled(title, theme.accent().bold()));
    let mut paragraphs = Vec::from_iter(tally.sentences().into_iter().map(|it| (it, Style::new())));
    let next =
        if is_over { "Tab goes to the next algorithm" } else { "Press a to go on answering" };
    paragraphs.push((format!("{next}. :solution FILE.md writes the whole working."), theme.dim()));
    draw_paragraphs(&paragraphs, below(area, 1), canvas);
}
