//! The programs that are derived from a distribution's log-density. Each set is made once.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use foldhash::HashMap;

use super::Factor;
use crate::math::formula::{Expr, Graph, Program, Separated, Stage};
use crate::model::Link;

/// The positions of the programs' inputs. The parameters come last.
pub const VALUE: usize = 0;
pub const TRIALS: usize = 1;
pub const FIRST_PARAMETER: usize = 2;

/// A distribution's name, whether it is inflated, and which of its parameters vary.
type Key = (&'static str, bool, Vec<bool>);

static CACHE: LazyLock<Mutex<HashMap<Key, Arc<Compiled>>>> = LazyLock::new(Mutex::default);

/// The programs of one distribution.
pub struct Compiled {
    /// The log-density. A parameter that varies comes on its link's scale, and the others as they
    /// are.
    pub log_density: Program,
    /// The log-density with its gradient and Hessian, all on the links' scales. If there are
    /// sufficient statistics, it is the mean log-density, and its first inputs are their moments.
    pub derivatives: Program,
    pub sufficient: Option<Sufficient>,
}

/// A log-density as constant + Σ coefficient × statistic + Σ coefficient × (statistic − centre)².
pub struct Sufficient {
    /// The sufficient statistics come first, and then those whose coefficient is fixed.
    pub statistics: Vec<Statistic>,
    /// How many of `statistics` are sufficient statistics.
    pub count: usize,
    /// Computes all of `statistics`.
    pub all: Program,
    /// Computes only the sufficient statistics.
    pub sufficient: Program,
    /// Computes the constant, and then each statistic's coefficient and centre.
    pub coefficients: Program,
}

/// One function of the data in a separated log-density.
pub struct Statistic {
    /// Whether it enters as (statistic − centre)².
    pub is_squared: bool,
    /// Whether it is the observed value itself.
    pub is_value: bool,
}

impl Factor {
    pub(super) fn compiled(&self) -> Arc<Compiled> {
        let varying = self.parameters.iter().map(|parameter| parameter.varies()).collect();
        let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = cache.entry((self.distribution.name(), self.is_inflated, varying));
        Arc::clone(entry.or_insert_with(|| Arc::new(self.compile())))
    }

    fn compile(&self) -> Compiled {
        let graph = Graph::default();
        let data = [graph.input(Stage::Data), graph.input(Stage::Data)];
        let stage = |varies| if varies { Stage::Both } else { Stage::State };
        let inputs: Vec<_> =
            self.parameters.iter().map(|it| graph.input(stage(it.varies()))).collect();
        let unlinked: Vec<_> =
            self.parameters.iter().zip(&inputs).map(|(it, &x)| unlink(it.link(), x)).collect();
        let chosen =
            |at: usize| if self.parameters[at].varies() { unlinked[at] } else { inputs[at] };
        let formula = self.formula(data, &(0..inputs.len()).map(chosen).collect::<Vec<_>>());
        let all = [&data[..], &inputs].concat();
        let log_density = Program::new(&all, &[formula]);
        let Some(mut separated) = Separated::of(formula).filter(|_| !self.varies()) else {
            let derivatives = self.formula(data, &unlinked).with_derivatives(&inputs);
            let derivatives = Program::new(&all, &derivatives);
            return Compiled { log_density, derivatives, sufficient: None };
        };

        separated.products.sort_by_key(|product| product.is_fixed());
        let Separated { constant, products } = separated;
        let count = products.iter().filter(|product| !product.is_fixed()).count();
        let (mut expected, mut moments) = (constant, Vec::new());
        for product in &products[..count] {
            let [mean, variance] = [graph.input(Stage::State), graph.input(Stage::State)];
            let spread = |centre| variance + Expr::square(mean - centre);
            expected = expected + product.coefficient * product.centre.map_or(mean, spread);
            moments.extend([mean, variance]);
        }
        let derivatives = expected.substitute(&inputs, &unlinked).with_derivatives(&inputs);
        let values: Vec<_> = products.iter().map(|product| product.statistic).collect();
        let pairs = products.iter().flat_map(|it| [it.coefficient, it.centre.unwrap_or(constant)]);
        let statistics = products.iter().map(|product| Statistic {
            is_squared: product.centre.is_some(),
            is_value: product.statistic.is(data[VALUE]),
        });
        let sufficient = Sufficient {
            statistics: statistics.collect(),
            count,
            all: Program::new(&data, &values),
            sufficient: Program::new(&data, &values[..count]),
            coefficients: Program::new(
                &inputs,
                &[constant].into_iter().chain(pairs).collect::<Vec<_>>(),
            ),
        };
        let derivatives = Program::new(&[moments, inputs].concat(), &derivatives);
        Compiled { log_density, derivatives, sufficient: Some(sufficient) }
    }

    /// The log-density, with the extra mass at 0 if there is one.
    fn formula<'a>(&self, [x, trials]: [Expr<'a>; 2], parameters: &[Expr<'a>]) -> Expr<'a> {
        let (own, zero) = parameters.split_at(parameters.len() - usize::from(self.is_inflated));
        let own: Vec<_> = own.iter().copied().chain(self.trials.as_ref().map(|_| trials)).collect();
        let plain = self.distribution.log_density(x, &own);
        let Some(&zero) = zero.first() else { return plain };
        let (scaled, is_zero) = ((1.0 - zero).ln() + plain, x.is_zero());
        is_zero.times(zero.ln().ln_sum_exp(&[scaled])) + (1.0 - is_zero).times(scaled)
    }
}

/// The inverse of `link`, as a formula.
fn unlink(link: Link, linked: Expr) -> Expr {
    match link {
        Link::Identity => linked,
        Link::Log => linked.exp(),
        Link::Logit => linked.logistic(),
    }
}
