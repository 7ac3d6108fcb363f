//! Evaluates formulas on blocks of values.
//!
//! Each operation runs over a whole block before the next begins, so the cost of interpreting it is
//! spread over 128 values. What depends only on the parameters is computed once for each state, and
//! what depends only on the data once for all states.

use std::cell::Cell;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};
use foldhash::HashMap;

use super::{Binary, Expr, Node, Stage, Unary};
use crate::math::lanes::{LANES, Vector};
use crate::math::special;

/// The vectors in a block. A formula's blocks should fit in the first-level cache together.
pub const BLOCK: usize = 16;

/// The values of one node at consecutive rows.
pub type Block = [Vector; BLOCK];

thread_local! {
    /// The blocks of the last evaluator on this thread, which the next one reuses.
    static SPARE_BLOCKS: Cell<Vec<Block>> = const { Cell::new(Vec::new()) };
}

/// Where a node's values are kept.
#[derive(Clone, Copy, Debug)]
struct Location {
    block: usize,
    /// A mask for the row's index. It is 0 for a uniform value, which is stored in the first row
    /// only.
    mask: usize,
}

/// An operation, its operands, and the block that takes its result.
#[derive(Clone, Copy, Debug)]
enum Instruction {
    Unary(Unary, Location, usize),
    Binary(Binary, Location, Location, usize),
}

/// Some formulas, ready to evaluate.
#[derive(Debug, Default)]
pub struct Program {
    blocks: usize,
    constants: Vec<(usize, f64)>,
    /// The block of each input, and whether it is a state's parameter.
    inputs: Vec<(usize, bool)>,
    per_state: Vec<Instruction>,
    per_step: Vec<Instruction>,
    per_both: Vec<Instruction>,
    /// The blocks of the uniform values that the outputs need, the uniform outputs included.
    bound: Vec<usize>,
    outputs: Vec<Location>,
}

/// A program's uniform values, for each state.
#[derive(Clone, Debug)]
pub struct Bound(Vec<f64>);

impl Program {
    /// Compiles `outputs`, which depend on no other inputs than `inputs`.
    pub fn new(inputs: &[Expr], outputs: &[Expr]) -> Self {
        let (mut program, all) = (Self::default(), [inputs, outputs].concat());
        let Some(graph) = all.first().map(|first| first.graph) else { return program };
        let nodes = graph.ancestors(&all);
        let uses = nodes.iter().flat_map(|&id| graph.node(id).operands().map(move |it| (it, id)));
        let last_use: HashMap<usize, usize> =
            uses.chain(all.iter().map(|kept| (kept.id, usize::MAX))).collect();
        let (mut blocks, mut free) = (HashMap::<usize, usize>::default(), Vec::new());
        for id in nodes {
            let (node, stage) = (graph.node(id), graph.stage(id));
            let is_temporary = stage == Stage::Both && !matches!(node, Node::Input(_));
            let block = is_temporary.then(|| free.pop()).flatten().unwrap_or(program.blocks);
            program.blocks = program.blocks.max(block + 1);
            blocks.insert(id, block);
            let mut location =
                |operand| program.location(blocks[&operand], graph.stage(operand), stage);
            let instruction = match node {
                Node::Unary(operation, a) => Instruction::Unary(operation, location(a), block),
                Node::Binary(operation, a, b) => {
                    Instruction::Binary(operation, location(a), location(b), block)
                }
                Node::Constant(bits) => {
                    program.constants.push((block, f64::from_bits(bits)));
                    continue;
                }
                Node::Input(_) => continue,
            };
            match stage {
                Stage::Constant | Stage::State => program.per_state.push(instruction),
                Stage::Data => program.per_step.push(instruction),
                Stage::Both => program.per_both.push(instruction),
            }
            for operand in node.operands() {
                let is_last_use = graph.stage(operand) == Stage::Both && last_use[&operand] == id;
                if is_last_use && !free.contains(&blocks[&operand]) {
                    free.push(blocks[&operand]);
                }
            }
        }
        program.inputs =
            inputs.iter().map(|it| (blocks[&it.id], it.stage().is_uniform())).collect();
        for output in outputs {
            let location = program.location(blocks[&output.id], output.stage(), Stage::Both);
            program.outputs.push(location);
        }
        program
    }

    /// How a node of stage `reader` finds an operand.
    fn location(&mut self, block: usize, operand: Stage, reader: Stage) -> Location {
        let is_bound = operand.is_uniform() && !reader.is_uniform();
        if is_bound && !self.bound.contains(&block) {
            self.bound.push(block);
        }
        Location { block, mask: if is_bound { 0 } else { BLOCK - 1 } }
    }

    /// Computes the uniform values of each state, from `parameter(state, input)`.
    pub fn bind(&self, states: usize, parameter: impl Fn(usize, usize) -> f64) -> Bound {
        let mut evaluator = Evaluator::new(self, Level::new());
        let mut values = Vec::with_capacity(states * self.bound.len());
        // Here each lane holds a state, where it otherwise holds a step.
        for first in (0..states).step_by(BLOCK * LANES) {
            let count = (states - first).min(BLOCK * LANES);
            let rows = count.div_ceil(LANES);
            for (input, &(block, _)) in self.inputs.iter().enumerate().filter(|(_, it)| it.1) {
                for (row, vector) in evaluator.blocks[block][..rows].iter_mut().enumerate() {
                    let state = first + row * LANES;
                    *vector = Vector::all(parameter(state, input));
                    for lane in 1..LANES.min(states - state) {
                        vector.0[lane] = parameter(state + lane, input);
                    }
                }
            }
            for &(block, value) in &self.constants {
                evaluator.blocks[block][..rows].fill(Vector::all(value));
            }
            evaluator.run(&self.per_state, rows);
            for at in 0..count {
                let value = |&block: &usize| evaluator.blocks[block][at / LANES].0[at % LANES];
                values.extend(self.bound.iter().map(value));
            }
        }
        Bound(values)
    }

    /// The value in one state of an output that depends on no data.
    pub fn uniform_output(&self, bound: &Bound, state: usize, output: usize) -> f64 {
        let position = self.bound.iter().position(|&block| block == self.outputs[output].block);
        position.map_or(f64::NAN, |position| bound.0[state * self.bound.len() + position])
    }
}

/// Runs a program on one block of steps at a time.
pub struct Evaluator<'a> {
    program: &'a Program,
    level: Level,
    blocks: Vec<Block>,
}

impl<'a> Evaluator<'a> {
    /// Allocates the program's blocks, and loads its constants.
    pub fn new(program: &'a Program, level: Level) -> Self {
        let mut blocks = SPARE_BLOCKS.take();
        if blocks.len() < program.blocks {
            blocks.resize(program.blocks, Block::default());
        }
        for &(block, value) in &program.constants {
            blocks[block][0] = Vector::all(value);
        }
        Self { program, level, blocks }
    }

    /// The block to fill with an input that varies from step to step.
    #[inline(always)]
    pub fn input(&mut self, input: usize) -> &mut Block {
        &mut self.blocks[self.program.inputs[input].0]
    }

    /// Computes what depends only on the data and on literal constants, in the first `rows`.
    pub fn run_data(&mut self, rows: usize) {
        self.run(&self.program.per_step, rows);
    }

    /// Computes what depends on both the state and the data. [`Evaluator::run_data`] must come
    /// first.
    pub fn run_state(&mut self, bound: &Bound, state: usize, rows: usize) {
        let values = &bound.0[state * self.program.bound.len()..];
        for (&block, &value) in self.program.bound.iter().zip(values) {
            self.blocks[block][0] = Vector::all(value);
        }
        self.run(&self.program.per_both, rows);
    }

    /// An output's values, as a function of the row.
    #[inline(always)]
    pub fn output<'b>(&'b self, output: usize) -> impl Fn(usize) -> &'b Vector {
        let Location { block, mask } = self.program.outputs[output];
        let block = &self.blocks[block];
        #[inline(always)]
        move |row| &block[row & mask & (BLOCK - 1)]
    }

    fn run(&mut self, instructions: &[Instruction], rows: usize) {
        let blocks = &mut self.blocks[..];
        dispatch!(self.level, simd => for &instruction in instructions {
            execute(simd, instruction, blocks, rows.min(BLOCK));
        });
    }
}

impl Drop for Evaluator<'_> {
    fn drop(&mut self) {
        SPARE_BLOCKS.set(std::mem::take(&mut self.blocks));
    }
}

#[inline(always)]
fn execute<S: Simd>(simd: S, instruction: Instruction, blocks: &mut [Block], rows: usize) {
    macro_rules! each_row {
        ($out:ident, |$($name:ident),*| $body:expr) => {
            for row in 0..rows {
                $(let $name = blocks[$name.block][row & $name.mask & (BLOCK - 1)].load(simd);)*
                blocks[$out][row].store($body);
            }
        };
    }
    match instruction {
        Instruction::Unary(operation, x, out) => match operation {
            Unary::Neg => each_row!(out, |x| -x),
            Unary::Square => each_row!(out, |x| x * x),
            Unary::Recip => each_row!(out, |x| x.recip()),
            Unary::Ln => each_row!(out, |x| special::ln(x)),
            Unary::Ln1p => each_row!(out, |x| special::ln_1p(x)),
            Unary::LnComplement => each_row!(out, |x| special::ln_1p(-x)),
            Unary::Exp => each_row!(out, |x| special::exp(x)),
            Unary::Logistic => each_row!(out, |x| special::logistic(x)),
            Unary::Softplus => each_row!(out, |x| special::softplus(x)),
            Unary::Sin | Unary::Cos => {
                let half_turns = if operation == Unary::Sin { 0.0 } else { 0.5 };
                each_row!(out, |x| special::sine(x, half_turns));
            }
            Unary::IsZero => {
                each_row!(out, |x| special::replace(x.simd_eq(0.0), 1.0, f64x8::splat(simd, 0.0)));
            }
            Unary::LnFactorial => each_row!(out, |x| special::ln_factorial(x)),
            Unary::FactorialRemainder(order) => {
                each_row!(out, |x| special::factorial_remainder(x, order));
            }
            Unary::LnScaledBessel(order) => each_row!(out, |x| {
                Vector(x.to_array().map(|x| special::ln_scaled_bessel(x, order))).load(simd)
            }),
        },
        Instruction::Binary(operation, a, b, out) => match operation {
            Binary::Add => each_row!(out, |a, b| a + b),
            Binary::Sub => each_row!(out, |a, b| a - b),
            Binary::Mul => each_row!(out, |a, b| a * b),
            Binary::Times => each_row!(out, |a, b| special::times(a, b)),
            Binary::Deviance => each_row!(out, |a, b| special::deviance(a, b)),
            Binary::Shift => each_row!(out, |a, b| a.max(b).max(-1e300)),
        },
    }
}
