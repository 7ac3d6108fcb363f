//! Editing the observations. Each value is inserted as soon as it is complete, so every pane
//! follows the typing.

use std::ops::Range;
use std::sync::Arc;

use crossterm::event::KeyCode;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::state::Editing;
use crate::files::data::{check_trials, read_text, read_word};
use crate::model::{Axis, Column, Model, Sequence, Trials, counted, parse_number, quoted};
use crate::tui::context::{Context, Layer, Scene, key, key_in};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::overlays::{Menu, TextInput, starting};
use crate::tui::session::{Session, terms};
use crate::tui::state::{Action, Change, Outcome, Pane, Place, Refusal};
use crate::tui::terminal::Input;

pub(super) static KEYMAP: Keymap = Keymap {
    title: "Editing observations",
    keys: &[
        &key_in::<Editing>("<Space> <Enter>", "Insert the value typed; ? is a gap", |cx| {
            edit(cx, Editor::commit)
        }),
        &key_in::<Editing>("<Tab>", "Next completion", |cx| edit(cx, Editor::complete)),
        &key_in::<Editing>("<Backspace>", "Delete the step before", |cx| {
            edit(cx, |e, cx| e.delete(cx, true))
        }),
        &key_in::<Editing>("<Delete>", "Delete this step", |cx| {
            edit(cx, |e, cx| e.delete(cx, false))
        }),
        &key_in::<Editing>("<Left>", "Previous step", |cx| edit(cx, |e, cx| e.shift(cx, -1))),
        &key_in::<Editing>("<Right>", "Next step", |cx| edit(cx, |e, cx| e.shift(cx, 1))),
        &key_in::<Editing>("<Home>", "First step", |cx| edit(cx, |e, cx| e.shift(cx, isize::MIN))),
        &key_in::<Editing>("<End>", "After the last step", |cx| {
            edit(cx, |e, cx| e.shift(cx, isize::MAX))
        }),
        &key("<C-x>", "Delete every step, to type a sequence afresh", |cx| clear(cx)),
        &key_in::<Editing>("<C-o>", "Switch between inserting and replacing", |cx| {
            cx.with(|editor: &mut Editor, _| editor.overwrites ^= true);
        }),
        &key_in::<Editing>("<C-s>", "Leave and save", |cx| {
            edit(cx, Editor::leave);
            cx.request(Action::Save);
        }),
        &key("<F1>", "Help", |cx| cx.request(Action::Help)),
        &key_in::<Editing>("<Esc> <C-c>", "Leave", |cx| edit(cx, Editor::leave)),
    ],
    commands: &[],
};

/// The most new symbols that are offered. Text with more is probably not data for the model.
const MAX_NEW_SYMBOLS: usize = 8;

pub(in crate::tui) struct Editor {
    /// The step that the next value becomes. It may be one past the last.
    pub at: usize,
    pub overwrites: bool,
    field: TextInput,
    /// What was typed before Tab, and how many times Tab has been pressed since.
    cycling: Option<(String, usize)>,
    /// The pane that had the focus before the editor opened.
    previous_focus: Pane,
}

fn edit(
    cx: &mut Context<Editing>,
    action: impl FnOnce(&mut Editor, &mut Context<Editing>) -> Outcome,
) {
    cx.with(|editor: &mut Editor, cx| cx.attempt(|cx| action(editor, cx)));
}

fn open(cx: &mut Context<Editing>, at: usize, overwrites: bool) {
    let previous_focus = std::mem::replace(&mut cx.ui.focus, Pane::Observations);
    cx.open(Editor { at, overwrites, field: TextInput::default(), cycling: None, previous_focus });
}

pub(in crate::tui) fn insert(cx: &mut Context<Editing>) {
    open(cx, cx.cursor.step, false);
}

pub(in crate::tui) fn append(cx: &mut Context<Editing>) {
    open(cx, cx.cursor.step + 1, false);
}

pub(in crate::tui) fn replace(cx: &mut Context<Editing>) {
    open(cx, cx.cursor.step, true);
}

/// Replaces `steps` of the cursor's sequence by `with`, and recomputes the terms that this changes.
fn splice(session: &mut Session, label: &str, steps: Range<usize>, with: Sequence) -> Outcome {
    let len = session.sequence().len();
    let steps = steps.start.min(len)..steps.end.min(len);
    if steps.is_empty() && with.is_empty() {
        return Ok(());
    }
    let (adds_steps, sequence) = (with.len() > steps.len(), session.cursor.sequence);
    let (steps, with) = checked_splice(session, session.sequence(), steps, with)?;
    session.change(label, [Change::Splice { sequence, steps, with: Box::new(with) }]);
    if adds_steps {
        warn_of_unknown(session);
    }
    Ok(())
}

/// The splice that puts `with` in place of `steps`, with its terms, unless the model refuses it.
fn checked_splice(
    session: &Session,
    sequence: &Sequence,
    steps: Range<usize>,
    with: Sequence,
) -> Result<(Range<usize>, Sequence), Refusal> {
    let model = session.model();
    if with.len() > steps.len() && model.depends_on_time() {
        return Err("in continuous time a new step needs a time, so add it to the data file".into());
    }
    let (steps, with) =
        terms::extended_splice(model, sequence, steps, with, terms::carries(session))?;
    for (column, term) in model.trial_terms() {
        let (own, name) =
            (&model.emissions.column_models()[column].name, &model.terms()[term].name);
        for (step, trials) in model.term_values(&with, 0..with.len()).column(term).enumerate() {
            check_trials((with.values.number(step, column), own), (trials, name))?;
        }
    }
    Ok((steps, with))
}

fn warn_of_unknown(session: &mut Session) {
    if let Some(name) = terms::first_unknown(session.model(), session.sequence()) {
        session.warn(format!("A new step has no value of {}. :set gives it one", quoted(&name)));
    }
}

/// Reads `text` as values alone, even for a model whose data otherwise has covariates or times.
fn read_values(text: &str, model: &Model) -> crate::files::Result<Vec<Sequence>> {
    let mut plain = model.at(&vec![f64::NAN; model.terms().len()]);
    if model.depends_on_time() {
        plain.to_mut().transitions = model.ongoing_transitions().into();
    }
    // A count is checked against its trials once it has a step.
    for (column, _) in model.trial_terms() {
        plain.to_mut().emissions.column_models_mut()[column].trials = Some(Trials::Fixed(f64::MAX));
    }
    read_text(text, &plain)
}

pub(in crate::tui) fn delete(session: &mut Session, step: usize) {
    session.attempt(|session| {
        splice(session, "the deletion", step..step + 1, session.sequence().slice(0..0))
    });
}

/// Sets a covariate at the cursor's step. `typed` is its name and then its value: a number, a date,
/// or yes or no.
pub(in crate::tui) fn set_covariate(session: &mut Session, typed: &str) -> Outcome {
    let (model, sequence, step) = (session.model(), session.sequence(), session.cursor.step);
    let known = terms::external(model, sequence);
    // Both a name and a date may hold spaces.
    let mut splits = typed.rmatch_indices(' ').map(|(at, _)| typed.split_at(at));
    let (last, _) =
        splits.clone().next().ok_or("give a covariate and its value, as in :set temp 20")?;
    let (name, value) =
        splits.find(|(name, _)| known.iter().any(|it| it == name.trim())).ok_or_else(|| {
            format!("{} is not a covariate that can be set; Tab lists them", quoted(last))
        })?;
    let mut with = sequence.slice(step..sequence.len().min(step + 1));
    let covariates =
        with.covariates.as_mut().filter(|_| step < sequence.len()).ok_or("there are no steps")?;
    let column = covariates.position(name.trim()).ok_or("the data lacks that covariate")?;
    covariates.values[(0, column)] =
        parse_number(value.trim()).or_else(|error| read_word(value.trim()).ok_or(error))?;
    splice(session, "the covariate", step..step + 1, with)
}

pub(in crate::tui) fn covariate_names(session: &Session, _: &str) -> Vec<String> {
    terms::external(session.model(), session.sequence())
        .into_iter()
        .map(|name| name + " ")
        .collect()
}

pub(in crate::tui) fn clear(session: &mut Session) {
    session.attempt(|session| {
        splice(session, "the clearing", 0..usize::MAX, session.sequence().slice(0..0))
    });
}

/// Inserts `text` before step `at`, and returns how many steps it added there. Text with several
/// sequences is appended as new sequences, since joining them would add false transitions.
fn paste(session: &mut Session, text: &str, at: usize) -> Result<usize, Refusal> {
    let mut read = read_values(text, session.model())?;
    if read.len() > 1 {
        let message =
            format!("Added {}; {{ and }} move between them", counted(read.len(), "sequence"));
        // A new sequence has the covariates and the transition scores that the others have.
        let empty = Sequence { times: None, ..session.sequence().slice(0..0) };
        for new in &mut read {
            let whole = Sequence { name: new.name.clone(), ..empty.clone() };
            let (steps, with) =
                checked_splice(session, &empty, 0..0, std::mem::replace(new, whole))?;
            new.splice(steps, &with);
        }
        let kept = session.data().iter().filter(|sequence| !sequence.is_empty()).cloned();
        session.change("the paste", [Change::Data(Arc::new(kept.chain(read).collect()))]);
        session.inform(message);
        warn_of_unknown(session);
        return Ok(0);
    }
    let Some(with) = read.pop() else { return Ok(0) };
    let count = with.len();
    session.inform(format!("Pasted {}", counted(count, "step")));
    splice(session, "the paste", at..at, with)?;
    Ok(count)
}

/// Like [`paste`], but offers to add any symbols that the model lacks.
pub(super) fn paste_or_offer(
    cx: &mut Context<Editing>,
    text: &str,
    at: usize,
) -> Result<usize, Refusal> {
    paste(cx, text, at).or_else(|refusal| offer_symbols(cx, text, at, refusal).map(|()| 0))
}

/// Asks whether to add the unknown words of `text` as symbols, and then to insert it before `at`.
/// If new symbols would not make `text` readable, `refusal` is returned.
fn offer_symbols(cx: &mut Context<Editing>, text: &str, at: usize, refusal: Refusal) -> Outcome {
    let words = text.split(|letter: char| letter.is_whitespace() || letter == ',');
    let (mut model, mut added) = (Model::clone(cx.model()), Vec::new());
    for word in words.filter(|word| !word.is_empty()) {
        let is_known = model.symbols().is_none_or(|symbols| symbols.position(word).is_some());
        if is_known || read_values(word, cx.model()).is_ok() {
            continue;
        } else if added.len() == MAX_NEW_SYMBOLS || model.add_name(Axis::Symbol, word).is_err() {
            return Err(refusal);
        }
        added.push(quoted(word));
    }
    if added.is_empty() || read_values(text, &model).is_err() {
        return Err(refusal);
    }
    let (text, names) = (text.to_owned(), added.join(", "));
    let add = move |cx: &mut Context<Editing>| {
        cx.change("adding symbols", [Change::Model(Arc::new(model))]);
        cx.attempt(|cx| {
            let count = paste(cx, &text, at)?;
            cx.with(|editor: &mut Editor, _| {
                (editor.at, editor.field) = (at + count, TextInput::default());
            });
            cx.inform("Added, with a small probability in each state. The Model pane changes it");
            Ok(())
        });
    };
    let menu =
        Menu::new("Add to the model's symbols?", format!("The model has no symbol {names}."));
    cx.open(menu.enter_or_escape(format!("add {names}"), add));
    Ok(())
}

fn completions(session: &Session, typed: &str) -> Vec<String> {
    let symbols = session.model().symbols().into_iter().flat_map(|symbols| symbols.iter());
    starting(symbols.map(String::as_str), typed)
}

impl Editor {
    pub fn typed(&self) -> &str {
        self.field.text()
    }

    /// Whether the typed step still lacks columns, so that a space separates them and does not end
    /// it.
    fn lacks_columns(&self, session: &Session) -> bool {
        let numbers = self.typed().split([' ', ',']).filter(|word| !word.is_empty()).count();
        session.model().emissions.columns().is_some_and(|columns| (1..columns).contains(&numbers))
    }

    /// Inserts the typed value. A prefix of exactly one symbol stands for that symbol.
    fn commit(&mut self, cx: &mut Context<Editing>) -> Outcome {
        let typed = self.typed().trim();
        let found = completions(cx, typed);
        let whole = if found.len() == 1 && !typed.is_empty() { &found[0] } else { typed };
        let read = match read_values(whole, cx.model()) {
            Ok(read) => read,
            Err(error) => return offer_symbols(cx, whole, self.at, without_line(&error).into()),
        };
        for mut with in read {
            let end = if self.overwrites { self.at + with.len() } else { self.at };
            if self.overwrites && end <= cx.sequence().len() {
                // A new value for the same step keeps its date and its known state.
                with = Sequence { values: with.values, ..cx.sequence().slice(self.at..end) };
            }
            let count = with.len();
            splice(cx, "the typing", self.at..end, with)?;
            self.at += count;
        }
        (self.field, self.cycling) = (TextInput::default(), None);
        Ok(())
    }

    fn complete(&mut self, cx: &mut Context<Editing>) -> Outcome {
        let (typed, presses) = self.cycling.take().unwrap_or((self.typed().to_owned(), 0));
        let found = completions(cx, &typed);
        self.field =
            TextInput::new(found.iter().cycle().nth(presses).ok_or("no symbol begins like that")?);
        self.cycling = Some((typed, presses + 1));
        Ok(())
    }

    fn delete(&mut self, cx: &mut Context<Editing>, before: bool) -> Outcome {
        self.at = self.at.checked_sub(before.into()).ok_or("this is the first step")?;
        delete(cx, self.at);
        Ok(())
    }

    fn shift(&mut self, cx: &mut Context<Editing>, by: isize) -> Outcome {
        self.commit(cx)?;
        self.at = self.at.saturating_add_signed(by);
        Ok(())
    }

    fn leave(&mut self, cx: &mut Context<Editing>) -> Outcome {
        cx.close::<Self>();
        cx.ui.focus = self.previous_focus;
        self.commit(cx)?;
        cx.go_to(self.at);
        Ok(())
    }

    /// Whether the text can be inserted with no further key: it is `?`, or a symbol of one letter
    /// that is a prefix of no other.
    fn is_complete(&self, session: &Session) -> bool {
        let is_letter = |text: &str| text.chars().count() == 1;
        let found = completions(session, self.typed());
        let is_gap = self.typed() == "?" && found.is_empty() && session.model().symbols().is_some();
        is_gap || (is_letter(self.typed()) && matches!(&found[..], [only] if is_letter(only)))
    }
}

/// The message of `error` without its line number, which has no meaning for one typed value.
fn without_line(error: &crate::files::Error) -> String {
    match &error.mend {
        Some(advice) => format!("{}; {advice}", error.cause),
        None => error.cause.clone(),
    }
}

impl Layer for Editor {
    type Own = Editing;

    const KEYMAP: &'static Keymap = &KEYMAP;
    const PLACE: Place = Place::Bottom;

    fn input(&mut self, cx: &mut Context<Editing>, input: &Input) -> bool {
        match input {
            Input::Paste(text) => cx.attempt(|cx| {
                self.commit(cx)?;
                self.at += paste_or_offer(cx, text, self.at)?;
                Ok(())
            }),
            Input::Key(key) => {
                let is_typing = match key.code {
                    KeyCode::Char(' ') => self.lacks_columns(cx),
                    KeyCode::Char(_) => true,
                    KeyCode::Backspace => !self.typed().is_empty(),
                    _ => false,
                };
                if !(is_typing && self.field.input(input)) {
                    return false;
                }
                self.cycling = None;
                if self.is_complete(cx) {
                    cx.attempt(|cx| self.commit(cx));
                }
            }
            _ => return false,
        }
        true
    }

    fn refresh(&mut self, cx: &mut Context<Editing>) {
        self.at = self.at.min(cx.sequence().len());
        cx.go_to(self.at);
    }

    fn draw(&self, scene: &Scene<Editing>, screen: Rect, canvas: &mut Canvas) {
        let (theme, row) = (canvas.theme, usize::from(screen.height.saturating_sub(1)));
        let mode = if self.overwrites { "Replace" } else { "Insert" };
        let label =
            canvas.put(screen, 1, row, Span::styled(format!("{mode}: "), theme.accent().bold()));
        let keys: &[_] = match (self.typed().is_empty(), scene.model().symbols()) {
            (true, _) => &[("Ctrl-X", " clear all  "), ("Esc", " done ")],
            (false, Some(_)) => {
                &[("Tab", " complete  "), ("Space", " accept  "), ("Esc", " done ")]
            }
            (false, None) => &[("Enter", " accept  "), ("Esc", " done ")],
        };
        let keys = keys.iter().flat_map(|&(key, words)| {
            [Span::styled(key, theme.accent()), Span::styled(words, theme.dim())]
        });
        let keys = canvas.right(screen, row, Line::from_iter(keys));
        let room =
            Rect { x: label.right(), width: keys.x.saturating_sub(label.right() + 2), ..label };
        let offers = match scene.model().emissions.columns() {
            Some(count) => {
                let names = |columns: Vec<Column>| {
                    columns.into_iter().map(|column| column.name).collect::<Vec<_>>().join(" ")
                };
                format!(
                    "{}, or ? for a gap",
                    scene.model().columns().map_or(counted(count, "number"), names)
                )
            }
            None => {
                completions(scene, self.cycling.as_ref().map_or(self.typed(), |cycle| &cycle.0))
                    .join("  ")
            }
        };
        let used = text::width(self.typed()).max(4) + 2;
        let offers = text::fit(&offers, usize::from(room.width).saturating_sub(used));
        canvas.put(room, used, 0, Span::styled(offers, theme.dim()));
        self.field.draw(room, canvas);
        if let Some(message) = &scene.ui.message {
            canvas.banner(
                Rect { height: row as u16, ..screen },
                &message.text,
                message.style(theme),
            );
        }
    }
}
