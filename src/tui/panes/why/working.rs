//! Lays out an explanation in the room available: the formula, the terms, the result and the notes.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::cell::{FEW_TERMS, LEADING_TERMS};
use super::trail;
use crate::explain::{Cell, Combine, Explanation, Factor, Numbers, Term};
use crate::math::Wide;
use crate::tui::draw::{Canvas, glyphs, text};
use crate::tui::labels::{BRIEF, short_name, with_short_names};
use crate::tui::session::Session;

const LONGEST_BAR: usize = 20;
/// The longest bar when the model has many states.
const SHORT_BAR: usize = 8;

pub(in crate::tui) struct Working {
    pub why: Explanation,
    /// The cell that Enter goes to.
    pub picked: Option<Cell>,
    /// How many terms a walk-through has reached, while it has yet to combine them.
    pub shown: Option<usize>,
}

/// The terms as text, in columns.
struct TermTable {
    /// Each term's label, its factors and its product. The headings may come first.
    rows: Vec<Vec<String>>,
    widths: Vec<usize>,
    /// The separator before the last column, which is the product or the term's part of the
    /// divisor.
    last_sign: &'static str,
}

impl TermTable {
    fn new(
        session: &Session,
        why: &Explanation,
        terms: &[Term],
        digits: usize,
        has_headings: bool,
    ) -> Self {
        let write = |value| why.numbers.write(value, digits);
        let factors = if why.headings.len() > 1 { why.headings.len() } else { 0 };
        let row = |term: &Term| {
            let factor =
                |at| term.factors.get(at).map_or(String::new(), |it: &Factor| write(it.value));
            let mut row = vec![label(session, term, 4 * digits + 1)];
            row.extend((0..factors).map(factor));
            row.push(why.write_term(term, digits));
            row.extend(term.divisor.map(write));
            row
        };
        let mut rows: Vec<Vec<String>> = terms.iter().map(row).collect();
        let divisor = why.divisor_heading();
        let columns = factors + 2 + usize::from(divisor.is_some());
        if has_headings {
            let headings = match divisor {
                Some(_) => vec!["numerator", "denominator"],
                None => why.headings.iter().map(String::as_str).collect(),
            };
            let headings = headings.into_iter().map(|it| {
                session.spelled(&with_short_names(session.model(), &why.written(it), 12))
            });
            let blank = || std::iter::repeat(String::new());
            rows.insert(0, blank().take(1).chain(headings).chain(blank()).take(columns).collect());
        }
        let widest = |at: usize| rows.iter().map(|row| text::width(&row[at])).max().unwrap_or(0);
        let last_sign = if divisor.is_some() { "    " } else { " = " };
        Self { widths: (0..columns).map(widest).collect(), rows, last_sign }
    }

    /// The cells that it takes, with the mark before each row and the signs between the columns.
    fn width(&self) -> usize {
        self.widths.iter().map(|width| width + 3).sum::<usize>() + self.last_sign.len() - 5
    }

    fn line(&self, row: usize, times: &str, label: Style, signs: Style) -> Line<'static> {
        let (cells, mut line) = (&self.rows[row], Line::default());
        for (at, (cell, &width)) in cells.iter().zip(&self.widths).enumerate() {
            let is_bare = cells[0].is_empty() || cells[1].is_empty();
            let sign = match at {
                0 => String::new(),
                1 => "  ".into(),
                _ if is_bare => " ".repeat(self.last_sign.len()),
                _ if at + 1 == cells.len() => self.last_sign.into(),
                _ if cell.starts_with('-') => " − ".into(),
                _ => format!(" {times} "),
            };
            let cell = if sign == " − " { &cell[1..] } else { cell };
            let style = if at == 0 { label } else { Style::new() };
            line.extend([Span::styled(sign, signs), Span::styled(text::pad(cell, width), style)]);
        }
        line
    }
}

impl Working {
    /// Returns the rows that it took, or `None` if the first two sentences did not fit.
    pub fn draw(mut self, session: &Session, area: Rect, canvas: &mut Canvas) -> Option<usize> {
        let (width, height) = (usize::from(area.width), usize::from(area.height));
        // A ratio's only term would repeat the result.
        let terms = match &self.why.terms[..] {
            [Term { divisor: Some(_), .. }] => 0,
            terms => terms.len(),
        };
        let most = height.saturating_sub(terms.min(2) + 1).max(1);
        let most = if height < 10 && terms > 0 { most.min(2) } else { most };
        // The formula takes rows from the terms if it needs them.
        let rule = self.why.formula();
        let formula =
            (most..height.max(most + 1)).find_map(|rows| fitted(session, &rule, width, rows));
        let formula =
            formula.unwrap_or_else(|| vec![text::fit(&squeezed(session, &rule, width), width)]);
        let lines = |sentence: &str| text::wrap(&session.spelled(sentence), width).len();
        // The note on a zero value comes before the meaning, in case only one of them fits.
        let has_warning = self.why.value.is_zero() && !self.why.notes.is_empty();
        let mut sentences = std::mem::take(&mut self.why.notes);
        sentences.insert(usize::from(has_warning), self.why.meaning.clone());
        let head = formula.len();
        let prose: usize = sentences.iter().map(|sentence| lines(sentence)).sum();
        let gap = usize::from(head + terms.min(FEW_TERMS) + prose + 4 <= height);
        let free = height.saturating_sub(head + 1 + 3 * gap);
        let rows = free.saturating_sub(prose).max(free.saturating_sub(lines(&sentences[0])).min(4));
        // A few terms are all shown, even if that cuts the sentence short.
        let rows = rows.max(if terms < free.min(5) { terms } else { free.min(2) }).min(terms);
        // Each row is redrawn at every step, so the small terms of a long sum are merged into one.
        let is_long =
            terms > FEW_TERMS && !session.ui.zoomed && self.why.divisor_heading().is_none();
        let rows = if is_long { rows.min(LEADING_TERMS + 1) } else { rows };

        for (row, line) in formula.iter().enumerate() {
            let (subject, rule) = line.split_at(line.find(" =").filter(|_| row == 0).unwrap_or(0));
            canvas.line(area, row, Line::from(vec![subject.bold(), rule.into()]));
        }
        let mut row = head + gap;
        if rows > 0 {
            row = self.draw_terms(session, area, row, rows, gap > 0, canvas);
        }
        if self.why.combine != Combine::Product || !self.why.times.is_empty() {
            canvas.line(area, row, self.conclusion(session, width));
            row += 1 + gap;
        }
        let is_short = row + sentences.iter().take(2).map(|it| lines(it)).sum::<usize>() > height;
        if row + lines(&sentences[0]) > height && !has_warning && !self.why.short_meaning.is_empty()
        {
            sentences = vec![self.why.short_meaning];
        }
        for (at, sentence) in sentences.iter().enumerate() {
            let style = match at {
                0 if has_warning => canvas.theme.warning().not_bold(),
                0 => Style::new(),
                _ if row + lines(sentence) > height => break,
                _ => canvas.theme.dim(),
            };
            row = canvas.prose(area, row, sentence, style);
        }
        (!is_short).then_some(row)
    }

    /// Draws at most `rows` terms from `top`, and returns the row after them.
    fn draw_terms(
        &mut self,
        session: &Session,
        area: Rect,
        top: usize,
        rows: usize,
        is_roomy: bool,
        canvas: &mut Canvas,
    ) -> usize {
        let (theme, total, width) = (canvas.theme, self.why.total(), usize::from(area.width));
        let page = match self.shown {
            Some(shown) => text::page(shown.saturating_sub(1), self.why.terms.len(), rows),
            None => {
                // Steps stay in their order for as long as they all fit.
                if self.why.terms.len() > FEW_TERMS && self.why.divisor_heading().is_none() {
                    self.why.sort();
                }
                self.why.fold(rows);
                0..rows
            }
        };
        let (why, terms) = (&self.why, &self.why.terms[page.clone()]);
        // The layouts in order of preference: digits, whether there are headings, and spare cells.
        let layouts =
            [(6, is_roomy, 12), (6, false, 8), (5, false, 5), (4, false, 5), (3, false, 0)];
        let (most_digits, longest_bar) =
            if session.is_crowded() { (BRIEF, SHORT_BAR) } else { (6, LONGEST_BAR) };
        let mut tables = layouts.into_iter().filter_map(|(digits, has_headings, spare)| {
            let digits = most_digits.min(digits);
            Some(TermTable::new(session, why, terms, digits, has_headings))
                .filter(|it| it.width() + spare <= width)
        });
        let table = tables.next().unwrap_or_else(|| TermTable::new(session, why, terms, 2, false));
        let first = table.rows.len() - terms.len();
        if first > 0 {
            let headings = table.line(0, "", theme.dim(), theme.dim()).style(theme.dim());
            canvas.put(area, 2, top, headings);
        }
        let has_shares = self.shown.is_none() && why.divisor_heading().is_none();
        let bar = width.saturating_sub(table.width() + 7).min(longest_bar);
        // With durations, several terms come from one cell. The largest of them is marked.
        let from_picked = (0..terms.len())
            .filter(|&at| self.picked.is_some() && terms[at].source() == self.picked);
        let picked = from_picked.reduce(|a, b| if terms[b].value > terms[a].value { b } else { a });
        let reached = self.shown.map_or(terms.len(), |shown| shown.saturating_sub(page.start));
        for (at, term) in terms.iter().enumerate().take(reached) {
            let colour = term.state.map_or(theme.dim(), |state| theme.state(state));
            let is_marked = self.shown.map_or(picked == Some(at), |_| at + 1 == reached);
            let mut line = table.line(first + at, why.numbers.times(), colour, theme.dim());
            line.spans.insert(0, Span::styled(if is_marked { "▸ " } else { "  " }, theme.accent()));
            if has_shares && table.width() + 5 <= width {
                line.extend(self.share_bar(term, total, bar, colour, theme.dim()));
            }
            let cells = canvas.line(area, top + first + at, line);
            if let Some(cell) = term.source().filter(|_| self.picked.is_some()) {
                canvas.on_click(cells, move |cx, _| trail::go(cx, cell));
            }
        }
        top + table.rows.len()
    }

    /// A term's share of the total, as a bar and a percentage.
    fn share_bar(
        &self,
        term: &Term,
        total: Wide,
        cells: usize,
        colour: Style,
        dim: Style,
    ) -> [Span<'static>; 2] {
        let share = term.value.share_of(total);
        let bar =
            if cells < 3 { String::new() } else { format!("  {}", glyphs::bar(share, cells)) };
        let figure = match self.why.combine {
            Combine::Max if term.is_chosen => "  max".to_owned(),
            Combine::Max => String::new(),
            _ if share < 0.005 && !term.value.is_zero() => "  <1%".to_owned(),
            _ if (0.995..1.0).contains(&share) => " >99%".to_owned(),
            _ => format!("{:4.0}%", 100.0 * share),
        };
        let style = if term.is_chosen { Style::new().bold() } else { dim };
        [Span::styled(bar, colour), Span::styled(figure, style)]
    }

    fn conclusion(&self, session: &Session, width: usize) -> Line<'static> {
        let (why, dim) = (&self.why, session.theme().dim());
        let word = match why.combine {
            Combine::Max => "  max ",
            Combine::Sum if why.numbers == Numbers::Log => "  ln Σ exp ",
            Combine::Sum => "  sum ",
            Combine::Product | Combine::Denominator => "  = ",
        };
        let word = session.spelled(word);
        if let Some(shown) = self.shown {
            let all = why.combined(&why.terms[..shown.min(why.terms.len())]);
            let whole = all.divisor.map(|whole| format!(" ÷ {}", why.numbers.write(whole, 6)));
            let so_far = why.write_term(&all, 6) + &whole.unwrap_or_default();
            return Line::from(vec![Span::styled(format!("{word}so far "), dim), so_far.into()]);
        }
        let tight = |digits| why.conclusion(digits).replace(" × ", "×").replace(" ÷ ", "÷");
        let mut lines = (3..=6).rev().map(|digits| why.conclusion(digits)).chain([3, 2].map(tight));
        let fits = |line: &String| text::width(&word) + text::width(line) <= width;
        let line = lines.find(fits).unwrap_or_else(|| format!("… = {}", why.write(6)));
        let (sum, value) = line.split_at(line.rfind(' ').map_or(0, |at| at + 1));
        let value = Span::styled(value.to_owned(), session.theme().accent().bold());
        Line::from(vec![Span::styled(word, dim), sum.to_owned().into(), value])
    }
}

/// A term's label in at most `cells`. The name of its state is shortened first.
fn label(session: &Session, term: &Term, cells: usize) -> String {
    let states = &session.model().states;
    let shortened = term.state.and_then(|state| {
        let words = term.label.strip_suffix(&states[state])?;
        let room = cells.saturating_sub(text::width(words)).max(4);
        Some(format!("{words}{}", short_name(states, state, room)))
    });
    text::fit(&session.spelled(shortened.as_ref().unwrap_or(&term.label)), cells)
}

/// `formula` in at most `rows` lines. It tries shortening the names, then breaking between factors,
/// and last dropping the factors' arguments.
fn fitted(session: &Session, formula: &str, width: usize, rows: usize) -> Option<Vec<String>> {
    let named = |cells| with_short_names(session.model(), formula, cells);
    let fits = |lines: &Vec<String>| {
        lines.len() <= rows && lines.iter().all(|line| text::width(line) <= width)
    };
    let whole = |formula: &str| squeezed(session, formula, width);
    let layouts = |formula: &str| {
        let (subject, rule) = formula.split_once(" = ").unwrap_or((formula, ""));
        [vec![whole(formula)], vec![whole(&format!("{subject} =")), whole(&format!("  {rule}"))]]
    };
    let short = named(7);
    let (subject, rule) = short.split_once(" = ").unwrap_or((&short, ""));
    let mut depth = 0;
    let is_outside = |&letter: &char| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth == 0 && letter != ')'
    };
    let bare = format!("{subject} = {}", rule.chars().filter(is_outside).collect::<String>());
    let wrapped = |formula: &str| {
        let mut lines = vec![String::new()];
        for piece in formula.split_inclusive(['=', '·', '/']) {
            let Some(line) = lines.last_mut() else { continue };
            if line.ends_with('=') || text::width(&whole(&format!("{line}{piece}"))) > width {
                lines.push(format!(" {piece}"));
            } else {
                line.push_str(piece);
            }
        }
        lines.iter().filter(|line| !line.is_empty()).map(|line| whole(line)).collect()
    };
    let tidy = [formula, &named(12), &short].into_iter().flat_map(layouts).collect::<Vec<_>>();
    let mut all =
        tidy.into_iter().chain([wrapped(&short)]).chain(layouts(&bare)).chain([wrapped(&bare)]);
    all.find(fits)
}

/// `formula` with as many of its spaces removed as it takes to fit `width`.
fn squeezed(session: &Session, formula: &str, width: usize) -> String {
    let passes: [&[_]; 3] =
        [&[("[ ", "["), (" ]", "]")], &[(" → ", "→"), (", ", ",")], &[(" · ", "·"), (" / ", "/")]];
    let squeeze =
        |formula: String, pass: &[(&str, &str)]| match text::width(&session.spelled(&formula))
            > width
        {
            true => {
                pass.iter().fold(formula, |formula, (spaced, tight)| formula.replace(spaced, tight))
            }
            false => formula,
        };
    session.spelled(&passes.into_iter().fold(formula.to_owned(), squeeze))
}
