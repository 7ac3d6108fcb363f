//! Draws the whole screen from the state: the header, the panes, the layers and the bottom line.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::context::Parts;
use super::draw::{Canvas, glyphs};
use super::state::{Pane, Place};
use super::{analysis, keys, panes};

pub(super) fn picture(parts: &Parts) -> Buffer {
    let mut buffer = Buffer::empty(Rect::from(parts.session.ui.size));
    paint(parts, &mut buffer);
    buffer
}

pub(super) fn paint<'a>(parts: &Parts, buffer: &'a mut Buffer) -> Canvas<'a> {
    let (scene, layout) = (&parts.scene(), parts.session.layout());
    let is_ascii = parts.session.launch.look.ascii;
    let mut canvas =
        Canvas { buffer, theme: parts.session.theme(), is_ascii, caret: None, targets: Vec::new() };
    let layers: Vec<_> = parts.layers.iter().collect();
    let covering = layers.iter().rposition(|layer| layer.placement() == Place::Screen);
    panes::bars::draw_header(&parts.session, layout.header, &mut canvas);
    panes::bars::draw_description(&parts.session, layout.description, &mut canvas);
    if parts.session.has_model() && covering.is_none() {
        paint_panes(parts, &mut canvas);
    }
    for layer in &layers[covering.unwrap_or(0)..] {
        if layer.placement().is_modal() {
            canvas.targets.clear();
        }
        if layer.placement() != Place::Bottom {
            layer.paint(parts, layout.body, &mut canvas);
        }
    }
    match layers.last().filter(|layer| layer.placement() == Place::Bottom) {
        Some(layer) => layer.paint(parts, Rect::from(parts.session.ui.size), &mut canvas),
        None => panes::bars::draw_footer(scene, &keys::active(scene), layout.footer, &mut canvas),
    }
    if is_ascii {
        glyphs::to_ascii(canvas.buffer);
    }
    canvas
}

fn paint_panes(parts: &Parts, canvas: &mut Canvas) {
    let scene = &parts.scene();
    let lit = panes::why::highlights(scene);
    for &(pane, area) in &scene.layout().panes {
        canvas.on_click(area, move |cx, _| cx.ui.focus = pane);
        match pane {
            Pane::Trellis => panes::trellis::draw(scene, &lit, area, canvas),
            Pane::Model => panes::model::draw(scene, &lit, area, canvas),
            Pane::Observations => panes::observations::draw(scene, &lit, area, canvas),
            Pane::Training => panes::training::draw(scene, area, canvas),
            Pane::Why => panes::why::draw(scene, area, canvas),
            Pane::Overview => analysis::draw_overview(&parts.scene(), area, canvas),
        }
    }
}
