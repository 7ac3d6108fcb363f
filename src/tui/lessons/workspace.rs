//! What the lessons share: their place on the screen, and their work in the background.

use std::any::TypeId;
use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::engine::{Checkpoints, Engine, Watch};
use crate::explain::Cell;
use crate::figures::FigureKind;
use crate::model::Sequence;
use crate::tui::context::{Context, Layer, Scene};
use crate::tui::draw::Canvas;
use crate::tui::keymap::Keymap;
use crate::tui::panes::model;
use crate::tui::panes::why;
use crate::tui::session::{JobHandle, Session};
use crate::tui::state::cursor::Cursor;
use crate::tui::state::{Lit, Mark, Pane, Place, Refusal};

/// The name of the open lesson's job and timer.
pub(super) const LESSON: &str = "lesson";
/// If Why has fewer rows than this, a lesson also covers the panes beneath it.
const TALL_WHY: u16 = 18;
/// The least height of the side frame, borders included.
const MIN_SIDE_HEIGHT: u16 = 9;

/// The state that outlasts a lesson.
#[derive(Default)]
pub(crate) struct Lessons {
    current: Option<Current>,
    /// The cursor as it was before the lesson.
    before: Cursor,
    pub(super) has_greeted: bool,
}

/// The lesson that is open.
#[derive(Clone, Copy)]
struct Current {
    kind: TypeId,
    /// The cursor's step when the lesson opened.
    step: usize,
}

/// Opens `lesson` in place of any other.
pub(super) fn open<L: Layer<Own = ()>>(cx: &mut Context, lesson: L) {
    cx.layers.close_lesson();
    cx.cancel(LESSON);
    (cx.ui.zoomed, cx.ui.focus) = (false, Pane::Trellis);
    cx.open(lesson);
    // The lesson may move the cursor to its first step.
    cx.with(L::refresh);
}

/// Like [`open`], for a lesson that needs observations.
pub(super) fn open_on_data<L: Layer<Own = ()>>(cx: &mut Context, lesson: L) {
    if cx.sequence().is_empty() {
        return cx.warn("This lesson needs observations. Press i to type some");
    }
    open(cx, lesson);
}

/// Once a lesson has closed, cancels its work and restores the cursor from before it.
pub(super) fn refresh(cx: &mut Context<Lessons>) {
    let open = cx.layers.lesson();
    if let Some(Current { step, .. }) = cx.own.current.take_if(|_| open.is_none()) {
        cx.cancel(LESSON);
        let Cursor { quantity, state, to, step: before, .. } = cx.own.before;
        // If the user has moved to another step during the lesson, the cursor stays there.
        let step = if cx.cursor.step == step { before } else { cx.cursor.step };
        cx.cursor = Cursor { quantity, state, to, step, ..cx.cursor };
        cx.keep_cursor_inside();
    }
    match open {
        Some(kind) if cx.own.current.is_some_and(|current| current.kind == kind) => {}
        Some(kind) => cx.own.current = Some(Current { kind, step: cx.cursor.step }),
        None => cx.own.before = cx.cursor,
    }
}

/// A layer that is drawn on a [`Workspace`], and follows the model and the data as they are edited.
pub(super) trait Lesson: 'static {
    const KEYMAP: &'static Keymap;
    const FIGURE: Option<FigureKind> = None;

    fn draw(&self, scene: &Scene, canvas: &mut Canvas);

    fn mark(&self, _session: &Session, _cell: Cell) -> Option<Mark> {
        None
    }

    fn lit(&self, _session: &Session) -> Option<Lit> {
        None
    }

    fn refresh(&mut self, _cx: &mut Context) {}
}

impl<L: Lesson> Layer for L {
    type Own = ();

    const KEYMAP: &'static Keymap = <L as Lesson>::KEYMAP;
    const PLACE: Place = Place::Popup;
    const IS_LESSON: bool = true;
    const FIGURE: Option<FigureKind> = <L as Lesson>::FIGURE;

    /// A lesson's keys apply only while the trellis has the focus, so the other panes keep theirs.
    fn has_keys(&self, session: &Session) -> bool {
        session.ui.focus == Pane::Trellis
    }

    fn draw(&self, scene: &Scene, _: Rect, canvas: &mut Canvas) {
        Lesson::draw(self, scene, canvas);
    }

    fn mark(&self, session: &Session, cell: Cell) -> Option<Mark> {
        Lesson::mark(self, session, cell)
    }

    fn lit(&self, session: &Session) -> Option<Lit> {
        Lesson::lit(self, session)
    }

    fn refresh(&mut self, cx: &mut Context) {
        Lesson::refresh(self, cx);
    }
}

/// The areas inside a lesson's two frames. The side is empty on a narrow screen.
pub(super) struct Workspace {
    pub main: Rect,
    pub side: Rect,
}

impl Workspace {
    /// Draws empty frames over Why and Baum-Welch.
    pub fn draw(scene: &Scene, canvas: &mut Canvas, main_title: &str, side_title: &str) -> Self {
        let layout = scene.layout();
        let body = layout.body;
        let (main, side) = match layout.area(Pane::Why).zip(layout.area(Pane::Training)) {
            Some((why, training)) => {
                let is_tall = why.height >= TALL_WHY && training.y < why.bottom();
                let is_in_use = matches!(scene.ui.focus, Pane::Observations | Pane::Overview);
                let bottom = if is_tall || is_in_use { why.bottom() } else { body.bottom() };
                let top = training.y.min(why.bottom()).min(bottom.saturating_sub(MIN_SIDE_HEIGHT));
                let down = |area: Rect| Rect { height: bottom - area.y, ..area };
                let mut side = down(Rect { y: top.max(why.y.min(training.y)), ..training });
                // The observations may lie under Baum-Welch, and stay in view while they are in
                // use.
                if let Some(strip) = layout.area(Pane::Observations)
                    && is_in_use
                    && strip.intersects(side)
                {
                    side.height = strip.y.saturating_sub(side.y);
                }
                (down(why), side)
            }
            None if scene.ui.is_presenting && layout.panes.len() > 1 => {
                let why = layout.area(Pane::Why).unwrap_or(body);
                let width = if why.width < 100 { 0 } else { why.width * 3 / 10 };
                (Rect { x: width, width: why.width - width, ..why }, Rect { width, ..why })
            }
            None => {
                let height = (body.height / 2).max(12).min(body.height);
                let lower = Rect { y: body.bottom() - height, height, ..body };
                let width = if body.width < 64 { 0 } else { 28 };
                (Rect { x: width, width: body.width - width, ..lower }, Rect { width, ..lower })
            }
        };
        if let Some(whole) = layout.area(Pane::Model).filter(|whole| whole.intersects(side)) {
            let kept = Rect { height: side.y.saturating_sub(whole.y), ..whole };
            canvas.clear(kept);
            if kept.height > 2 {
                canvas.on_click(kept, |cx, _| cx.ui.focus = Pane::Model);
                model::draw(scene, &why::highlights(scene), kept, canvas);
            }
        }
        canvas.clear(main);
        canvas.clear(side);
        let workspace = Self {
            side: canvas.frame(side, side_title, false),
            main: canvas.frame(main, main_title, true),
        };
        canvas.hints(main, ["Esc leave"]);
        workspace
    }

    /// Fills the side with as many of `sentences` as fit whole.
    pub fn draw_remarks<T: AsRef<str>>(&self, canvas: &mut Canvas, sentences: &[T]) {
        let rows: Vec<_> =
            sentences.iter().map(|it| canvas.rows(it.as_ref(), self.side.width)).collect();
        let height = usize::from(self.side.height);
        let gap = usize::from(rows.iter().sum::<usize>() + rows.len() <= height + 1);
        let mut row = 0;
        for (at, sentence) in sentences.iter().enumerate() {
            if at > 0 && row + rows[at] > height {
                break;
            }
            let style = if at == 0 { Style::new() } else { canvas.theme.dim() };
            row = canvas.prose(self.side, row, sentence.as_ref(), style) + gap;
        }
    }
}

/// A result that a lesson computes in the background.
pub(super) struct Task<T> {
    /// The revision and the sequence that the computation was started on.
    started_on: Option<(u64, usize)>,
    result: Option<Result<T, Refusal>>,
}

impl<T> Default for Task<T> {
    fn default() -> Self {
        Self { started_on: None, result: None }
    }
}

impl<T: Send + 'static> Task<T> {
    /// Starts `work`, whose result goes to the `field` of the open lesson.
    pub fn start<L: Layer<Own = ()>>(
        &mut self,
        cx: &mut Context,
        field: fn(&mut L) -> &mut Self,
        work: impl FnOnce(&Watch) -> Result<T, Refusal> + Send + 'static,
    ) {
        *self = Self { started_on: Some((cx.revision(), cx.cursor.sequence)), result: None };
        cx.spawn(
            LESSON,
            move |job: &JobHandle| work(&job.watch),
            move |cx, result| {
                cx.with(|lesson: &mut L, _| field(lesson).result = Some(result));
            },
        );
    }

    /// Whether the model and the data are still those that it was started on.
    pub fn is_current(&self, session: &Session) -> bool {
        self.started_on == Some((session.revision(), session.cursor.sequence))
    }

    /// Starts `work` on the cursor's sequence once its checkpoints are ready, unless the result is
    /// current.
    pub fn keep_current<L: Layer<Own = ()>>(
        &mut self,
        cx: &mut Context,
        field: fn(&mut L) -> &mut Self,
        work: impl FnOnce(&Engine, &Sequence, &Checkpoints) -> Result<T, Refusal> + Send + 'static,
    ) {
        if self.is_current(cx) {
            return;
        }
        cx.cancel(LESSON);
        *self = Self::default();
        if cx.sequence().is_empty() {
            self.result = Some(Err("there are no observations".into()));
        } else if let Some(checkpoints) = cx.checkpoints().cloned() {
            let (engine, data, at) =
                (Arc::clone(cx.engine()), Arc::clone(cx.data()), cx.cursor.sequence);
            self.start(cx, field, move |watch| match checkpoints.score().impossible_at {
                Some(step) => Err(format!("the data is impossible at step {}", step + 1).into()),
                None => work(&engine.watching(watch.clone()), &data[at], &checkpoints),
            });
        }
    }

    pub fn get(&self) -> Option<&T> {
        self.result.as_ref()?.as_ref().ok()
    }

    /// The result. If there is none, the reason is drawn in `area`.
    pub fn get_or_explain(&self, area: Rect, canvas: &mut Canvas) -> Option<&T> {
        match &self.result {
            None => _ = canvas.prose(area, 0, "Working it out…", canvas.theme.dim()),
            Some(Err(Refusal(reason))) => {
                let text = format!("Nothing to show: {reason}.");
                canvas.prose(area, 0, &text, canvas.theme.warning());
            }
            Some(Ok(_)) => {}
        }
        self.get()
    }
}
