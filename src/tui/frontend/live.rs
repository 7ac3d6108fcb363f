//! The explorer on a terminal.

use std::collections::VecDeque;
use std::io;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use crate::files::{Error, Result};
use crate::tui::app::App;
use crate::tui::disk::Disk;
use crate::tui::draw::ThemeName;
use crate::tui::session::Event;
use crate::tui::state::{Launch, Request};
use crate::tui::terminal::{Input, Terminal, needs_ascii, wants_colour};

/// The longest that queued events may delay the next frame.
const LONGEST_BATCH: Duration = Duration::from_millis(30);
/// How long the first frame waits for the terminal to report its background. This is enough for a
/// local terminal, and a later answer costs one repaint.
const BACKGROUND_WAIT: Duration = Duration::from_millis(15);

/// Runs the explorer until the user quits or the terminal goes away.
pub fn run(mut launch: Launch) -> Result<()> {
    if !wants_colour() {
        launch.look.theme.get_or_insert(ThemeName::Mono);
    }
    launch.look.ascii |= needs_ascii();
    let (sender, events) = channel();
    // A pool of this thread alone, so that inference between two frames never waits for the
    // workers.
    let _own_pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build();
    let mut app = App::new(launch, sender.clone(), true)?;
    let send = move |input| drop(sender.send(Event::Input(input)));
    let mut terminal = Terminal::open(app.launch.look.mouse, send)
        .map_err(|error| Error::new(format!("cannot open the explorer: {error}")))?;
    let quit = serve(&mut app, &mut terminal, &events);
    if matches!(quit, Ok(true)) {
        app.parts.context::<Disk>().own.recovery.discard();
    } else {
        app.parts.scene::<Disk>().own.recovery.keep_now(&app)?;
    }
    app.failure.map_or(Ok(()), Err)
}

/// Runs reading and inference until the terminal has reported its background or the wait is over.
/// Returns the input that came meanwhile. Quitting before the answer would leave it to the shell.
fn await_background(app: &mut App, events: &Receiver<Event>) -> VecDeque<Event> {
    let (due, mut inputs) = (Instant::now() + BACKGROUND_WAIT, VecDeque::new());
    app.refresh();
    // The first drawing is the slowest, since its code is not paged in yet, so it uses this time
    // too.
    app.picture();
    while Instant::now() < due && !matches!(inputs.back(), Some(Event::Input(Input::Background(_))))
    {
        match events.recv_timeout(due.saturating_duration_since(Instant::now())) {
            Ok(report @ Event::Report(_)) => app.handle(report),
            input => inputs.extend(input),
        }
        app.refresh();
    }
    inputs
}

/// Returns whether the user quit. Any other ending may leave work unsaved.
fn serve(app: &mut App, terminal: &mut Terminal, events: &Receiver<Event>) -> io::Result<bool> {
    app.ui.size = terminal.size();
    let mut pending =
        if terminal.ask_background()? { await_background(app, events) } else { VecDeque::new() };
    loop {
        // Queued events are all handled before drawing, so that a slow link gets no outdated
        // frames.
        let began = Instant::now();
        while let Some(event) = pending.pop_front().or_else(|| events.try_recv().ok()) {
            match event {
                Event::Input(Input::Close) => return Ok(false),
                event => app.handle(event),
            }
            if app.requests.contains(&Request::Quit) || began.elapsed() > LONGEST_BATCH {
                break;
            }
        }
        app.run_timers(Instant::now());
        app.ui.size = terminal.size();
        app.refresh();
        for request in std::mem::take(&mut app.requests) {
            match request {
                Request::Quit => return Ok(app.failure.is_none()),
                Request::Suspend => terminal.suspend()?,
                Request::Repaint => terminal.repaint(),
                Request::Mouse(on) => terminal.set_mouse(on)?,
                Request::Copy(text) => terminal.copy(&text)?,
            }
        }

        terminal.draw(|buffer| app.present(buffer))?;
        pending.extend(match app.jobs.deadline() {
            _ if !pending.is_empty() => None,
            Some(due) => events.recv_timeout(due.saturating_duration_since(Instant::now())).ok(),
            None => events.recv().ok(),
        });
    }
}
