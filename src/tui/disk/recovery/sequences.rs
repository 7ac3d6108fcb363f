//! The recovery copy of sequences: every field, bit for bit, as length-prefixed arrays, except the
//! columns' types, which are the model's. It is read only on the machine that wrote it, so numbers
//! are in native byte order.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use bytemuck::Pod;

use crate::files::{self, Error, Result};
use crate::math::Matrix;
use crate::model::{Codes, Covariates, Names, Sequence, Times, Values};

pub(super) fn write(path: &Path, sequences: &[Sequence]) -> Result<()> {
    let all = |out: &mut dyn Write| {
        let mut writer = Writer(out);
        writer.count(sequences.len())?;
        sequences.iter().try_for_each(|sequence| writer.sequence(sequence))
    };
    files::save(path, all).map(drop)
}

pub(super) fn read(path: &Path) -> Result<Vec<Sequence>> {
    let all = || {
        let file = File::open(path)?;
        let mut reader = Reader { size: file.metadata()?.len(), input: BufReader::new(file) };
        (0..reader.count()?).map(|_| reader.sequence()).collect::<io::Result<_>>()
    };
    all().map_err(|error| Error::io("read", path, &error))
}

struct Writer<'a>(&'a mut dyn Write);

impl Writer<'_> {
    fn count(&mut self, count: usize) -> io::Result<()> {
        self.0.write_all(&count.to_ne_bytes())
    }

    fn array<T: Pod>(&mut self, items: &[T]) -> io::Result<()> {
        self.count(items.len())?;
        self.0.write_all(bytemuck::cast_slice(items))
    }

    fn option<T>(
        &mut self,
        value: Option<T>,
        write: impl FnOnce(&mut Self, T) -> io::Result<()>,
    ) -> io::Result<()> {
        self.count(value.is_some().into())?;
        value.map_or(Ok(()), |value| write(self, value))
    }

    fn texts<'t>(&mut self, mut texts: impl ExactSizeIterator<Item = &'t str>) -> io::Result<()> {
        self.count(texts.len())?;
        texts.try_for_each(|text| self.array(text.as_bytes()))
    }

    fn matrix(&mut self, matrix: &Matrix) -> io::Result<()> {
        self.count(matrix.width())?;
        self.array(matrix.flat())
    }

    fn codes(&mut self, codes: &Codes) -> io::Result<()> {
        match codes {
            Codes::Bytes(bytes) => self.count(0).and_then(|()| self.array(bytes)),
            Codes::Words(words) => self.count(1).and_then(|()| self.array(words)),
        }
    }

    fn sequence(&mut self, sequence: &Sequence) -> io::Result<()> {
        let Sequence { name, values, kinds: _, labels, times, covariates, transition_scores } =
            sequence;
        self.array(name.as_bytes())?;
        match values {
            Values::Symbols(codes) => self.count(0).and_then(|()| self.codes(codes))?,
            Values::Numbers(rows) => self.count(1).and_then(|()| self.matrix(rows))?,
        }
        self.option(labels.as_ref(), Self::codes)?;
        self.option(times.as_ref(), |writer, times| {
            writer.texts(times.iter())?;
            writer.option(times.numbers(), Self::array)?;
            writer.option(times.ends(), Self::array)
        })?;
        self.option(covariates.as_ref(), |writer, Covariates { names, values }| {
            writer.texts(names.iter().map(String::as_str))?;
            writer.matrix(values)
        })?;
        self.option(transition_scores.as_ref(), Self::matrix)
    }
}

struct Reader {
    input: BufReader<File>,
    /// The bytes in the file, which no array can exceed.
    size: u64,
}

fn check(is_valid: bool) -> io::Result<()> {
    if is_valid { Ok(()) } else { Err(io::Error::other("the recovery file is damaged")) }
}

impl Reader {
    fn count(&mut self) -> io::Result<usize> {
        let mut bytes = [0; size_of::<usize>()];
        self.input.read_exact(&mut bytes)?;
        Ok(usize::from_ne_bytes(bytes))
    }

    fn array<T: Pod>(&mut self) -> io::Result<Vec<T>> {
        let count = self.count()?;
        check(count as u64 <= self.size / size_of::<T>() as u64)?;
        let mut items = bytemuck::try_zeroed_vec(count).map_err(|()| io::ErrorKind::OutOfMemory)?;
        self.input.read_exact(bytemuck::cast_slice_mut(&mut items))?;
        Ok(items)
    }

    fn option<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> io::Result<T>,
    ) -> io::Result<Option<T>> {
        (self.count()? == 1).then(|| read(self)).transpose()
    }

    fn text(&mut self) -> io::Result<String> {
        String::from_utf8(self.array()?).map_err(io::Error::other)
    }

    fn texts<C: FromIterator<String>>(&mut self) -> io::Result<C> {
        (0..self.count()?).map(|_| self.text()).collect()
    }

    fn matrix(&mut self) -> io::Result<Matrix> {
        let (width, numbers) = (self.count()?, self.array()?);
        check(numbers.len().is_multiple_of(width))?;
        Ok(Matrix::from_flat(width, numbers))
    }

    fn codes(&mut self) -> io::Result<Codes> {
        Ok(if self.count()? == 0 {
            Codes::Bytes(self.array()?)
        } else {
            Codes::Words(self.array()?)
        })
    }

    fn times(&mut self) -> io::Result<Times> {
        let mut times: Times = self.texts()?;
        for with in [Times::with_numbers, Times::with_ends] {
            if let Some(numbers) = self.option(Self::array)? {
                check(numbers.len() == times.len())?;
                times = with(times, numbers);
            }
        }
        Ok(times)
    }

    fn sequence(&mut self) -> io::Result<Sequence> {
        Ok(Sequence {
            name: self.text()?,
            values: match self.count()? {
                0 => Values::Symbols(self.codes()?),
                _ => Values::Numbers(self.matrix()?),
            },
            kinds: Default::default(),
            labels: self.option(Self::codes)?,
            times: self.option(Self::times)?,
            covariates: self.option(|reader| {
                Ok(Covariates {
                    names: Names::new(reader.texts::<Vec<_>>()?),
                    values: reader.matrix()?,
                })
            })?,
            transition_scores: self.option(Self::matrix)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_field_is_restored_unless_the_file_is_truncated() {
        let mut numbers = Sequence::of_numbers(2, vec![0.1, f64::NAN, -0.0, 1e300]);
        numbers.name = "低".into();
        numbers.labels = Some([Some(300), None].into_iter().collect());
        let times: Times = ["2020-01-01", ""].into_iter().collect();
        numbers.times = Some(times.with_numbers(vec![1.0, f64::NAN]).with_ends(vec![2.0, 3.0]));
        let values = Matrix::from_flat(1, vec![5.0, 6.0]);
        numbers.covariates = Some(Covariates { names: Names::new(["lag(x, 1)"]), values });
        numbers.transition_scores = Some(Matrix::filled(1, 4, 0.5));
        let folder = tempfile::tempdir().unwrap();
        let data = [numbers, Sequence::of_symbols([1, 0])];
        let path = folder.path().join("data");
        write(&path, &data).unwrap();
        // NaN is not equal to itself, so the texts are compared.
        assert_eq!(format!("{:?}", read(&path).unwrap()), format!("{data:?}"));
        let bytes = std::fs::read(&path).unwrap();
        for len in 0..bytes.len() {
            std::fs::write(&path, &bytes[..len]).unwrap();
            assert!(read(&path).is_err(), "{len} bytes");
        }
    }
}
