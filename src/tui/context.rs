//! The parts of the state that drawing and handlers receive, and the layers: the modes and overlays
//! that are stacked over the panes.
//!
//! `P` is the private state of one feature, such as `Disk` or `Overview`. Most code needs none, and
//! leaves it as `()`.

use std::any::{Any, TypeId};
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use ratatui::layout::{Position, Rect};

use super::draw::{Canvas, Target};
use super::keymap::{Binding, Command, CommandHandler, KeyHandler, Keymap};
use super::session::{Host, JobHandle, Session};
use super::state::jobs::Name;
use super::state::{Lit, Mark, Outcome, Place, View};
use super::terminal::Input;
use crate::explain::Cell;
use crate::figures::FigureKind;

/// What drawing may read.
pub(crate) struct Scene<'a, P = ()> {
    pub session: &'a Session,
    pub layers: &'a Layers,
    pub own: &'a P,
}

/// What a handler may change.
pub(crate) struct Context<'a, P = ()> {
    pub session: &'a mut Session,
    pub layers: &'a mut Layers,
    pub own: &'a mut P,
}

impl<P> Deref for Scene<'_, P> {
    type Target = Session;

    fn deref(&self) -> &Session {
        self.session
    }
}

impl<P> Deref for Context<'_, P> {
    type Target = Session;

    fn deref(&self) -> &Session {
        self.session
    }
}

impl<P> DerefMut for Context<'_, P> {
    fn deref_mut(&mut self) -> &mut Session {
        self.session
    }
}

/// All the state. The event loop owns it, and makes scenes and contexts from it.
pub(crate) struct Parts {
    pub session: Session,
    pub layers: Layers,
    /// Each feature's private state, one of each type.
    pub features: Vec<Box<dyn Any>>,
}

const UNLISTED: &str = "the event loop lists every feature's state";

impl Parts {
    pub fn scene<P: Any>(&self) -> Scene<'_, P> {
        let own = self.features.iter().find_map(|own| own.downcast_ref()).expect(UNLISTED);
        Scene { session: &self.session, layers: &self.layers, own }
    }

    pub fn context<P: Any>(&mut self) -> Context<'_, P> {
        let own = self.features.iter_mut().find_map(|own| own.downcast_mut()).expect(UNLISTED);
        Context { session: &mut self.session, layers: &mut self.layers, own }
    }

    /// Runs `action` on the open layer of this type, if there is one. The layer is taken off the
    /// stack meanwhile, so that `action` may change the stack.
    pub fn with_layer<T>(
        &mut self,
        kind: TypeId,
        action: impl FnOnce(&mut dyn AnyLayer, &mut Self) -> T,
    ) -> Option<T> {
        let mut layer = self.layers.take(kind)?;
        let result = action(layer.as_mut(), self);
        self.layers.put_back(kind, layer);
        Some(result)
    }
}

impl Host for Parts {
    fn session(&mut self) -> &mut Session {
        &mut self.session
    }
}

fn context_of<P: Any>(host: &mut dyn Any) -> Context<'_, P> {
    host.downcast_mut::<Parts>().expect("the parts are the only host").context()
}

impl<P: Any> Context<'_, P> {
    pub fn scene(&self) -> Scene<'_, P> {
        Scene { session: self.session, layers: self.layers, own: self.own }
    }

    pub fn open<L: Layer<Own = P>>(&mut self, layer: L) {
        self.layers.open(layer);
    }

    pub fn close<L: Layer>(&mut self) {
        self.layers.close::<L>();
    }

    /// Runs `action` on the open layer of this type, if there is one. The layer may close itself.
    pub fn with<L: Layer>(&mut self, action: impl FnOnce(&mut L, &mut Self)) {
        let Some(mut layer) = self.layers.take(TypeId::of::<L>()) else { return };
        if let Some(layer) = (layer.as_mut() as &mut dyn Any).downcast_mut() {
            action(layer, self);
        }
        self.layers.put_back(TypeId::of::<L>(), layer);
    }

    /// Runs `action`, and shows any refusal as a warning.
    pub fn attempt(&mut self, action: impl FnOnce(&mut Self) -> Outcome) {
        action(self).unwrap_or_else(|refusal| self.warn(refusal.0));
    }

    /// Like [`Session::spawn`], where `done` needs this context.
    pub fn spawn<T: Send + 'static>(
        &mut self,
        name: Name,
        work: impl FnOnce(&JobHandle) -> T + Send + 'static,
        done: impl FnOnce(&mut Context<P>, T) + Send + 'static,
    ) {
        self.session.spawn_on_host(name, work, |host, result| done(&mut context_of(host), result));
    }

    /// Runs `action` once, after `delay`, in place of any timer of this name.
    pub fn after(
        &mut self,
        name: Name,
        delay: Duration,
        action: impl FnOnce(&mut Context<P>) + 'static,
    ) {
        self.jobs.after(name, delay, Box::new(|host| action(&mut context_of(host))));
    }
}

impl JobHandle {
    /// Like [`JobHandle::post`], where `reply` needs a context.
    pub fn post_in<P: Any>(&self, reply: impl FnOnce(&mut Context<P>) + Send + 'static) {
        self.send(Box::new(|host| reply(&mut context_of(host))));
    }
}

impl Canvas<'_> {
    /// Makes a click in `area` run `click`, until the next frame is drawn.
    pub fn on_click(&mut self, area: Rect, click: impl Fn(&mut Context, Position) + 'static) {
        self.on_click_in(area, click);
    }

    /// Like [`Canvas::on_click`], where `click` needs a feature's own state.
    pub fn on_click_in<P: Any>(
        &mut self,
        area: Rect,
        click: impl Fn(&mut Context<P>, Position) + 'static,
    ) {
        let click = Box::new(move |host: &mut dyn Any, at| click(&mut context_of(host), at));
        self.targets.push(Target { area, click });
    }
}

pub(crate) type KeyFn<P> = fn(&mut Context<P>);
pub(crate) type CommandFn<P> = fn(&mut Context<P>, &str) -> Outcome;

impl<P: Any> KeyHandler for KeyFn<P> {
    fn run(&self, host: &mut dyn Host) {
        self(&mut context_of(host));
    }
}

impl<P: Any> CommandHandler for CommandFn<P> {
    fn run(&self, host: &mut dyn Host, argument: &str) -> Outcome {
        self(&mut context_of(host), argument)
    }
}

/// A row of a key table that runs `handler` on any of `keys`.
pub(crate) const fn key(
    keys: &'static str,
    help: &'static str,
    handler: KeyFn<()>,
) -> Binding<KeyFn<()>> {
    key_in(keys, help, handler)
}

/// Like [`key`], for a handler that needs a feature's own state.
pub(crate) const fn key_in<P>(
    keys: &'static str,
    help: &'static str,
    handler: KeyFn<P>,
) -> Binding<KeyFn<P>> {
    Binding { keys, help, hint: "", handler }
}

/// A command with no completion.
pub(crate) const fn command(
    name: &'static str,
    arguments: &'static str,
    help: &'static str,
    handler: CommandFn<()>,
) -> Command<CommandFn<()>> {
    command_in(name, arguments, help, handler)
}

/// Like [`command`], for a handler that needs a feature's own state.
pub(crate) const fn command_in<P>(
    name: &'static str,
    arguments: &'static str,
    help: &'static str,
    handler: CommandFn<P>,
) -> Command<CommandFn<P>> {
    Command { name, arguments, help, complete: |_, _| Vec::new(), handler }
}

/// A mode or an overlay, with its own state and keys.
pub(crate) trait Layer: Any {
    /// The state of the feature that it belongs to, or `()`.
    type Own: Any;

    const KEYMAP: &'static Keymap;
    const PLACE: Place;

    /// Whether it is a lesson. Lessons share one place on the screen, so only one is open at a
    /// time.
    const IS_LESSON: bool = false;

    /// The figure that `:export FILE.png` writes while this layer is open, if not the default one.
    const FIGURE: Option<FigureKind> = None;

    /// The layer's key table, if that depends on its state.
    fn keymap(&self) -> &'static Keymap {
        Self::KEYMAP
    }

    /// Where the layer is drawn, if that depends on its state.
    fn place(&self) -> Place {
        Self::PLACE
    }

    fn draw(&self, scene: &Scene<Self::Own>, area: Rect, canvas: &mut Canvas);

    /// Whether the layer's key table is active now.
    fn has_keys(&self, _session: &Session) -> bool {
        true
    }

    /// The top layer receives each input before any key table. Returns whether it consumed `input`.
    fn input(&mut self, _cx: &mut Context<Self::Own>, _input: &Input) -> bool {
        false
    }

    /// How the layer marks `cell` of the trellis, if it does.
    fn mark(&self, _session: &Session, _cell: Cell) -> Option<Mark> {
        None
    }

    /// What is highlighted, in place of the inputs of the cell under the cursor.
    fn lit(&self, _session: &Session) -> Option<Lit> {
        None
    }

    /// Brings the layer up to date with the rest of the state. It must be idempotent.
    fn refresh(&mut self, _cx: &mut Context<Self::Own>) {}
}

/// A [`Layer`] of any feature, as the stack holds it. The tabs of the views implement it directly,
/// because they draw from several features.
pub(crate) trait AnyLayer: Any {
    fn is_lesson(&self) -> bool {
        false
    }
    fn view(&self) -> Option<View> {
        None
    }
    fn mark_of(&self, _session: &Session, _cell: Cell) -> Option<Mark> {
        None
    }
    fn highlights(&self, _session: &Session) -> Option<Lit> {
        None
    }
    fn update(&mut self, _parts: &mut Parts) {}
    fn figure(&self) -> Option<FigureKind>;
    fn keys(&self, session: &Session) -> Option<&'static Keymap>;
    fn placement(&self) -> Place;
    fn paint(&self, parts: &Parts, area: Rect, canvas: &mut Canvas);
    fn offer(&mut self, parts: &mut Parts, input: &Input) -> bool;
}

impl<L: Layer> AnyLayer for L {
    fn is_lesson(&self) -> bool {
        L::IS_LESSON
    }

    fn figure(&self) -> Option<FigureKind> {
        L::FIGURE
    }

    fn keys(&self, session: &Session) -> Option<&'static Keymap> {
        self.has_keys(session).then(|| self.keymap())
    }

    fn placement(&self) -> Place {
        self.place()
    }

    fn mark_of(&self, session: &Session, cell: Cell) -> Option<Mark> {
        self.mark(session, cell)
    }

    fn highlights(&self, session: &Session) -> Option<Lit> {
        self.lit(session)
    }

    fn paint(&self, parts: &Parts, area: Rect, canvas: &mut Canvas) {
        self.draw(&parts.scene(), area, canvas);
    }

    fn offer(&mut self, parts: &mut Parts, input: &Input) -> bool {
        self.input(&mut parts.context(), input)
    }

    fn update(&mut self, parts: &mut Parts) {
        self.refresh(&mut parts.context());
    }
}

/// The open layers, the top one last. There is at most one of each type.
#[derive(Default)]
pub(crate) struct Layers(Vec<Slot>);

struct Slot {
    kind: TypeId,
    /// `None` while one of the layer's methods runs, so that the method can change the stack.
    layer: Option<Box<dyn AnyLayer>>,
}

impl Layers {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &dyn AnyLayer> {
        self.0.iter().filter_map(|slot| slot.layer.as_deref())
    }

    /// Puts `layer` on top, in place of any other of its type.
    pub fn open<L: AnyLayer>(&mut self, layer: L) {
        self.close::<L>();
        self.0.push(Slot { kind: TypeId::of::<L>(), layer: Some(Box::new(layer)) });
    }

    pub fn close<L: AnyLayer>(&mut self) {
        self.0.retain(|slot| slot.kind != TypeId::of::<L>());
    }

    /// The full-screen view that is open.
    pub fn view(&self) -> Option<View> {
        self.iter().find_map(|layer| layer.view())
    }

    pub fn get<L: Layer>(&self) -> Option<&L> {
        self.iter().find_map(|layer| (layer as &dyn Any).downcast_ref())
    }

    /// The types of the open layers, the top one last.
    pub fn kinds(&self) -> Vec<TypeId> {
        self.0.iter().map(|slot| slot.kind).collect()
    }

    pub fn is_modal(&self) -> bool {
        self.iter().any(|layer| layer.placement().is_modal())
    }

    /// The type of the lesson that is open.
    pub fn lesson(&self) -> Option<TypeId> {
        self.0.iter().find(|slot| slot.is_lesson()).map(|slot| slot.kind)
    }

    pub fn close_lesson(&mut self) {
        self.0.retain(|slot| !slot.is_lesson());
    }

    /// Closes the top layer, and returns whether there was one.
    pub fn pop(&mut self) -> bool {
        self.0.pop().is_some()
    }

    fn take(&mut self, kind: TypeId) -> Option<Box<dyn AnyLayer>> {
        self.0.iter_mut().find(|slot| slot.kind == kind)?.layer.take()
    }

    /// Returns a taken layer to its slot, unless it has closed or replaced itself meanwhile.
    fn put_back(&mut self, kind: TypeId, layer: Box<dyn AnyLayer>) {
        if let Some(slot) = self.0.iter_mut().find(|slot| slot.kind == kind) {
            slot.layer.get_or_insert(layer);
        }
    }
}

impl Slot {
    fn is_lesson(&self) -> bool {
        self.layer.as_ref().is_some_and(|layer| layer.is_lesson())
    }
}
