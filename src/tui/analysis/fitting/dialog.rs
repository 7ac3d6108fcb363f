//! The dialog that changes each column's distribution before a fit.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::distributions::Proposal;
use super::fits::Fits;
use crate::model::DistributionChoice;
use crate::tui::context::{Context, Layer, Scene, key_in};
use crate::tui::draw::{Canvas, text};
use crate::tui::keymap::Keymap;
use crate::tui::state::Place;

pub(in crate::tui::analysis) static KEYMAP: Keymap = Keymap {
    title: "Choosing distributions",
    keys: &[
        &key_in::<Fits>("<Down> j", "Next column", |cx| select(cx, 1)).hint("↑↓ column"),
        &key_in::<Fits>("<Up> k", "Previous column", |cx| select(cx, -1)),
        &key_in::<Fits>(
            "<Right> l <Space>",
            "Next distribution that suits the column's values",
            |cx| cycle_choice(cx, 1),
        )
        .hint("←→ distribution"),
        &key_in::<Fits>("<Left> h", "The distribution before", |cx| cycle_choice(cx, -1)),
        &key_in::<Fits>("<Enter> <Esc>", "Go back to the number of states", |cx| {
            cx.close::<DistributionDialog>()
        })
        .hint("⏎ done"),
    ],
    commands: &[],
};

#[derive(Default)]
pub(super) struct DistributionDialog {
    selected: usize,
}

fn select(cx: &mut Context<Fits>, by: isize) {
    cx.with(|dialog: &mut DistributionDialog, cx| {
        dialog.selected =
            dialog.selected.saturating_add_signed(by).min(cx.own.proposals.len().saturating_sub(1));
    });
}

fn cycle_choice(cx: &mut Context<Fits>, by: isize) {
    cx.with(|dialog: &mut DistributionDialog, cx| {
        if let Some(Proposal { choices, chosen, .. }) = cx.own.proposals.get_mut(dialog.selected) {
            *chosen = (*chosen + choices.len()).saturating_add_signed(by) % choices.len();
        }
    });
}

impl Layer for DistributionDialog {
    type Own = Fits;

    const KEYMAP: &'static Keymap = &KEYMAP;
    const PLACE: Place = Place::Dialog;

    fn draw(&self, scene: &Scene<Fits>, area: Rect, canvas: &mut Canvas) {
        let (proposals, theme) = (&scene.own.proposals, canvas.theme);
        let inner = canvas.popup(area, 64, proposals.len() + 3, "A distribution for each column");
        let width = proposals
            .iter()
            .map(|proposal| text::width(&proposal.column))
            .max()
            .unwrap_or(0)
            .min(24);
        let list = Rect { height: inner.height.saturating_sub(3), ..inner };
        canvas.list(list, proposals.len(), self.selected, |at| {
            let Proposal { column, choices, chosen, .. } = &proposals[at];
            let place = Span::styled(format!("{} of {}", chosen + 1, choices.len()), theme.dim());
            Line::from(vec![
                text::pad(column, width + 2).into(),
                text::pad(&format!("◂ {} ▸", choices[*chosen]), 28).into(),
                place,
            ])
        });
        let advice = match proposals
            .get(self.selected)
            .map(|proposal| DistributionChoice::parse(proposal.chosen()))
        {
            Some(Ok(choice)) => format!(
                "It suits {}{}.",
                choice.distribution.advice(),
                if choice.zero { ", with extra zeros" } else { "" }
            ),
            _ => "The fit tries those that suit the values, and BIC chooses.".into(),
        };
        canvas.prose(inner, usize::from(list.height) + 1, &advice, theme.dim());
    }
}
