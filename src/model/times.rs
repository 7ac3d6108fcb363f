//! The time of each step: a label to show, and a number to compute with.

use std::ops::Range;

use crate::math::OutOfMemory;

/// A label for each step, such as a date, packed into one string.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Times {
    text: String,
    /// Where each label ends in `text`.
    offsets: Vec<usize>,
    numbers: Option<Vec<f64>>,
    ends: Option<Vec<f64>>,
}

impl Times {
    /// The number of labels.
    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    /// Whether there are no labels.
    pub fn is_empty(&self) -> bool {
        self.offsets.is_empty()
    }

    fn offset(&self, step: usize) -> usize {
        step.checked_sub(1).map_or(0, |before| self.offsets[before])
    }

    /// The label of `step`.
    pub fn get(&self, step: usize) -> &str {
        &self.text[self.offset(step)..self.offsets[step]]
    }

    /// Every label, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator {
        (0..self.len()).map(|step| self.get(step))
    }

    /// Each step's time, if the labels are numbers or dates. Dates count in days from 1970-01-01,
    /// and a blank label is NaN.
    pub fn numbers(&self) -> Option<&[f64]> {
        self.numbers.as_deref()
    }

    /// Where each step ends, on the scale of [`Times::numbers`], if the steps are intervals.
    pub fn ends(&self) -> Option<&[f64]> {
        self.ends.as_deref()
    }

    /// These labels, with a number for each. Panics if the counts differ.
    pub fn with_numbers(self, numbers: Vec<f64>) -> Self {
        assert_eq!(numbers.len(), self.len(), "each label needs a number");
        Self { numbers: Some(numbers), ..self }
    }

    /// These times as the starts of intervals, with an end for each. Panics if the counts differ.
    pub fn with_ends(self, ends: Vec<f64>) -> Self {
        assert_eq!(ends.len(), self.len(), "each label needs an end");
        Self { ends: Some(ends), ..self }
    }

    /// Adds a label at the end. If the others have numbers, its number is NaN.
    #[inline]
    pub fn push(&mut self, label: &str) {
        self.text.push_str(label);
        self.offsets.push(self.text.len());
        self.numbers.iter_mut().chain(&mut self.ends).for_each(|list| list.push(f64::NAN));
    }

    /// Adds the labels of `other` at `steps`, or fails if memory runs out.
    pub fn try_extend(&mut self, other: &Self, steps: Range<usize>) -> Result<(), OutOfMemory> {
        let (bytes, before) = (other.offset(steps.start)..other.offset(steps.end), self.text.len());
        self.try_reserve(steps.len(), bytes.len())?;
        self.offsets.extend(other.offsets[steps].iter().map(|end| end - bytes.start + before));
        self.text.push_str(&other.text[bytes]);
        let len = self.len();
        self.numbers.iter_mut().chain(&mut self.ends).for_each(|list| list.resize(len, f64::NAN));
        Ok(())
    }

    /// Removes every label, and keeps the space.
    pub fn clear(&mut self) {
        self.text.clear();
        self.offsets.clear();
        (self.numbers, self.ends) = (None, None);
    }

    /// Makes room for `labels` more labels of `bytes` in all, so that pushing them cannot abort.
    pub fn try_reserve(&mut self, labels: usize, bytes: usize) -> Result<(), OutOfMemory> {
        self.text.try_reserve(bytes)?;
        Ok(self.offsets.try_reserve(labels)?)
    }

    /// A copy of some steps.
    pub fn slice(&self, steps: Range<usize>) -> Self {
        let part = |list: &Vec<f64>| list[steps.clone()].to_vec();
        Self {
            numbers: self.numbers.as_ref().map(part),
            ends: self.ends.as_ref().map(part),
            ..steps.clone().map(|step| self.get(step)).collect()
        }
    }

    /// Puts `with` in place of `steps`. Where `with` has no numbers, the new steps get NaN.
    pub fn splice(&mut self, steps: Range<usize>, with: &Self) {
        for (list, new) in [(&mut self.numbers, &with.numbers), (&mut self.ends, &with.ends)] {
            if let Some(list) = list {
                let number = |step: usize| new.as_ref().map_or(f64::NAN, |new| new[step]);
                list.splice(steps.clone(), (0..with.len()).map(number));
            }
        }
        let bytes = self.offset(steps.start)..self.offset(steps.end);
        if bytes.len() != with.text.len() {
            for offset in &mut self.offsets[steps.end..] {
                *offset = *offset - bytes.len() + with.text.len();
            }
        }
        self.offsets.splice(steps, with.offsets.iter().map(|offset| offset + bytes.start));
        self.text.replace_range(bytes, &with.text);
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
