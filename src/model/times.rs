//! The time of each step: a label to show, and a number to compute with.

use std::ops::Range;

use crate::math::OutOfMemory;

/// A label for each step, such as a date, packed into one string.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Times(Box<Lists>);

/// Boxed, since every sequence has room for times, and a file may hold a million without any.
#[derive(Clone, Debug, Default, PartialEq)]
struct Lists {
    text: String,
    /// Where each label ends in `text`.
    offsets: Vec<usize>,
    numbers: Option<Vec<f64>>,
    ends: Option<Vec<f64>>,
}

impl Times {
    /// The number of labels.
    pub fn len(&self) -> usize {
        self.0.offsets.len()
    }

    /// Whether there are no labels.
    pub fn is_empty(&self) -> bool {
        self.0.offsets.is_empty()
    }

    fn offset(&self, step: usize) -> usize {
        step.checked_sub(1).map_or(0, |before| self.0.offsets[before])
    }

    /// The label of `step`.
    pub fn get(&self, step: usize) -> &str {
        &self.0.text[self.offset(step)..self.0.offsets[step]]
    }

    /// Every label, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator {
        (0..self.len()).map(|step| self.get(step))
    }

    /// Each step's time, if the labels are numbers or dates. Dates count in days from 1970-01-01,
    /// and a blank label is NaN.
    pub fn numbers(&self) -> Option<&[f64]> {
        self.0.numbers.as_deref()
    }

    /// Where each step ends, on the scale of [`Times::numbers`], if the steps are intervals.
    pub fn ends(&self) -> Option<&[f64]> {
        self.0.ends.as_deref()
    }

    /// These labels, with a number for each. Panics if the counts differ.
    pub fn with_numbers(mut self, numbers: Vec<f64>) -> Self {
        assert_eq!(numbers.len(), self.len(), "each label needs a number");
        self.0.numbers = Some(numbers);
        self
    }

    /// These times as the starts of intervals, with an end for each. Panics if the counts differ.
    pub fn with_ends(mut self, ends: Vec<f64>) -> Self {
        assert_eq!(ends.len(), self.len(), "each label needs an end");
        self.0.ends = Some(ends);
        self
    }

    /// Adds a label at the end. If the others have numbers, its number is NaN.
    #[inline]
    pub fn push(&mut self, label: &str) {
        self.0.text.push_str(label);
        self.0.offsets.push(self.0.text.len());
        self.0.numbers.iter_mut().chain(&mut self.0.ends).for_each(|list| list.push(f64::NAN));
    }

    /// Adds the labels of `other` at `steps`, or fails if memory runs out.
    pub fn try_extend(&mut self, other: &Self, steps: Range<usize>) -> Result<(), OutOfMemory> {
        let (bytes, before) =
            (other.offset(steps.start)..other.offset(steps.end), self.0.text.len());
        self.try_reserve(steps.len(), bytes.len())?;
        self.0.offsets.extend(other.0.offsets[steps].iter().map(|end| end - bytes.start + before));
        self.0.text.push_str(&other.0.text[bytes]);
        let len = self.len();
        self.0
            .numbers
            .iter_mut()
            .chain(&mut self.0.ends)
            .for_each(|list| list.resize(len, f64::NAN));
        Ok(())
    }

    /// Removes every label, and keeps the space.
    pub fn clear(&mut self) {
        self.0.text.clear();
        self.0.offsets.clear();
        (self.0.numbers, self.0.ends) = (None, None);
    }

    /// Makes room for `labels` more labels of `bytes` in all, so that pushing them cannot abort.
    pub fn try_reserve(&mut self, labels: usize, bytes: usize) -> Result<(), OutOfMemory> {
        self.0.text.try_reserve(bytes)?;
        Ok(self.0.offsets.try_reserve(labels)?)
    }

    /// A copy of some steps.
    pub fn slice(&self, steps: Range<usize>) -> Self {
        let part = |list: &Vec<f64>| list[steps.clone()].to_vec();
        let mut times: Self = steps.clone().map(|step| self.get(step)).collect();
        times.0.numbers = self.0.numbers.as_ref().map(part);
        times.0.ends = self.0.ends.as_ref().map(part);
        times
    }

    /// Puts `with` in place of `steps`. Where `with` has no numbers, the new steps get NaN.
    pub fn splice(&mut self, steps: Range<usize>, with: &Self) {
        for (list, new) in
            [(&mut self.0.numbers, &with.0.numbers), (&mut self.0.ends, &with.0.ends)]
        {
            if let Some(list) = list {
                let number = |step: usize| new.as_ref().map_or(f64::NAN, |new| new[step]);
                list.splice(steps.clone(), (0..with.len()).map(number));
            }
        }
        let bytes = self.offset(steps.start)..self.offset(steps.end);
        if bytes.len() != with.0.text.len() {
            for offset in &mut self.0.offsets[steps.end..] {
                *offset = *offset - bytes.len() + with.0.text.len();
            }
        }
        self.0.offsets.splice(steps, with.0.offsets.iter().map(|offset| offset + bytes.start));
        self.0.text.replace_range(bytes, &with.0.text);
    }
}

/// Whether the numbers of `times` are days from 1970, and not the labels' own values.
pub fn are_dates(times: &Times) -> bool {
    let numbers = times.numbers().unwrap_or_default();
    let known = times.iter().zip(numbers).find(|(_, number)| number.is_finite());
    known.is_some_and(|(label, number)| {
        // Thousands marks and a decimal comma do not make a number a date.
        let digits = |text: &str| text.chars().filter(char::is_ascii_digit).collect::<String>();
        let is_same = |text: &str| text.trim_matches('0') == digits(label).trim_matches('0');
        // Midnight has the digits of its number, 0.
        label.contains(':')
            || (label.trim().parse() != Ok(*number) && !is_same(&digits(&number.to_string())))
    })
}

impl<T: AsRef<str>> FromIterator<T> for Times {
    fn from_iter<I: IntoIterator<Item = T>>(labels: I) -> Self {
        let mut times = Self::default();
        labels.into_iter().for_each(|label| times.push(label.as_ref()));
        times
    }
}
