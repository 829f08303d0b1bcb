//! A step allocates nothing.

use pinn_net::InstructionSet;

use crate::{PLAIN, Spec};

#[test]
fn only_the_first_pass_allocates() {
    let case =
        Spec { rows: &["u_t + u*u_x - u_xx"], hidden: &[24, 24], points: 1000, ..PLAIN }.build();
    // The counter sees only its own thread, so the pool has no other.
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        let (mut kernel, weights) =
            (case.kernel::<f64>(InstructionSet::best()), &case.network.weights);
        let (mut rows, mut gradient) = (vec![0.0; kernel.row_count()], weights.clone());
        let mut allocations = || {
            allocation_counter::measure(|| {
                kernel.rows_and_gradient(weights, |_, value| value, &mut rows, &mut gradient)
            })
            .count_total
        };
        assert!(allocations() > 0);
        assert_eq!(allocations(), 0);
    });
}
