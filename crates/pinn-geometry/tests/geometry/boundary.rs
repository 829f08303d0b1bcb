use pinn_geometry::{
    BoundaryError, Points, Sampler, assign_boundary, least_boundary_count, sample_boundary,
};

use crate::{BOTTOM, LEFT, RIGHT, Scene, TOP, count_where, rng};

#[test]
fn shared_points_count_once_and_appear_in_both_sets() {
    // Two sides of length 1 and a start of length 2, which carries two conditions.
    let mut scene = Scene::with_time(&[(-1.0, 1.0), (0.0, 1.0)], Some(1));
    let (sides, start) = (scene.boundary(), scene.faces(&[BOTTOM]));
    for sampler in Sampler::ALL {
        let sample = sample_boundary(&[&sides, &start, &start], 240, sampler, &mut rng()).unwrap();
        assert_eq!(sample.total, 240);
        assert_eq!(count_where(&sample.sets[0], |p| p[0] == -1.0), 60);
        assert_eq!(count_where(&sample.sets[0], |p| p[0] == 1.0), 60);
        assert_eq!(count_where(&sample.sets[1], |p| p[1] == 0.0), 120);
        assert_eq!(sample.sets[1], sample.sets[2]);
    }
}

#[test]
fn overlapping_parts_share_the_points_of_the_overlap() {
    let mut scene = Scene::new(&[(0.0, 1.0); 2]);
    let filters = [scene.below(1, 0.5), scene.below(1, 0.125)];
    let [long, short] = filters.map(|filter| scene.narrowed(&[LEFT], filter).unwrap());
    let top = scene.faces(&[TOP]);
    let sample = sample_boundary(&[&long, &short, &top], 120, <_>::default(), &mut rng()).unwrap();
    assert_eq!(sample.sets.iter().map(Points::len).collect::<Vec<_>>(), [40, 10, 80]);
    assert_eq!(count_where(&sample.sets[0], |p| p[1] < 0.125), 10);
    assert_eq!(least_boundary_count(&[&long, &short, &top]), 2);
}

#[test]
fn every_face_gets_a_point_however_small_it_is() {
    let place = Scene::new(&[(0.0, 1e9), (0.0, 1e-9)]).boundary();
    for count in [4, 5, 101] {
        let sample = sample_boundary(&[&place], count, Sampler::Uniform, &mut rng()).unwrap();
        assert_eq!((sample.total, sample.sets[0].len()), (count, count));
        assert_eq!(count_where(&sample.sets[0], |p| p[0] == 0.0), 1);
        assert_eq!(count_where(&sample.sets[0], |p| p[0] == 1e9), 1);
    }
    let error = sample_boundary(&[&place], 3, Sampler::Uniform, &mut rng());
    assert_eq!(error, Err(BoundaryError::TooFew { count: 3, needed: 4 }));
}

#[test]
fn equal_faces_differ_by_at_most_one_point() {
    let place = Scene::new(&[(0.0, 1.0); 10]).boundary();
    let sample = sample_boundary(&[&place], 256, Sampler::Uniform, &mut rng()).unwrap();
    assert_eq!(sample.sets[0].len(), 256);
    for axis in 0..10 {
        for end in [0.0, 1.0] {
            assert!((12..=13).contains(&count_where(&sample.sets[0], |p| p[axis] == end)));
        }
    }
}

#[test]
fn one_dimension_uses_each_end_once() {
    let mut scene = Scene::new(&[(0.0, 1.0)]);
    let (both, right) = (scene.boundary(), scene.faces(&[RIGHT]));
    let sample = sample_boundary(&[&right, &both], 50, Sampler::Uniform, &mut rng()).unwrap();
    assert_eq!(sample.total, 2);
    assert_eq!(sample.sets[0].coordinates(), [1.0]);
    assert_eq!(sample.sets[1].coordinates(), [0.0, 1.0]);
}

#[test]
fn listed_points_go_to_the_places_that_hold_them() {
    let mut scene = Scene::new(&[(0.0, 1e-6); 2]);
    let (bottom, right) = (scene.faces(&[BOTTOM]), scene.faces(&[RIGHT]));
    let assign =
        |rows: &[f64]| assign_boundary(&[&bottom, &right], &Points::from_rows(2, rows.to_vec()));
    let sample = assign(&[5e-7, 0.0, 1e-6, 0.0]).unwrap();
    assert_eq!((sample.total, sample.sets[0].len(), sample.sets[1].len()), (2, 2, 1));
    assert_eq!(sample.sets[0].normal(1).unwrap(), [0.0, -1.0]);
    assert_eq!(sample.sets[1].normal(0).unwrap(), [1.0, 0.0]);
    assert_eq!(assign(&[5e-7, 0.0]), Err(BoundaryError::BarePlace(1)));
    let stray = BoundaryError::StrayPoint { index: 1, point: vec![5e-7, 1e-15] };
    assert_eq!(assign(&[1e-6, 0.0, 5e-7, 1e-15]), Err(stray));
}
