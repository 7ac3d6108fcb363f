//! A matrix stored as its runs of non-zeros, so that a product costs only what they do.

use super::Matrix;

/// A square matrix without its zeros. A dense row is one run, whose loop is vectorised.
#[derive(Clone, Debug)]
pub struct SparseMatrix {
    runs: Vec<Run>,
    values: Vec<f64>,
}

/// Adjacent non-zeros of one row.
#[derive(Clone, Copy, Debug)]
struct Run {
    row: usize,
    column: usize,
    len: usize,
}

impl SparseMatrix {
    pub fn new(matrix: &Matrix) -> Self {
        let (mut runs, mut values) = (Vec::new(), Vec::new());
        for (row, numbers) in matrix.rows().enumerate() {
            let mut column = 0;
            for run in numbers.split(|&value| value == 0.0) {
                runs.extend((!run.is_empty()).then_some(Run { row, column, len: run.len() }));
                values.extend_from_slice(run);
                column += run.len() + 1;
            }
        }
        Self { runs, values }
    }

    /// The product of the row vector `left` and this matrix.
    pub fn premultiply(&self, left: &[f64]) -> Vec<f64> {
        let (mut sums, mut first) = (vec![0.0; left.len()], 0);
        for &Run { row, column, len } in &self.runs {
            let terms = sums[column..].iter_mut().zip(&self.values[first..first + len]);
            terms.for_each(|(sum, value)| *sum += left[row] * value);
            first += len;
        }
        sums
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn multiplies_like_the_dense_matrix() {
        let matrix = Matrix::from_rows(&[[1.0, 0.0, 2.0], [0.0, 0.0, 0.0], [0.0, 3.0, 4.0]]);
        assert_eq!(SparseMatrix::new(&matrix).premultiply(&[1.0, 7.0, 10.0]), [1.0, 30.0, 42.0]);
    }
}
