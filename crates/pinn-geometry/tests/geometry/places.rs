use pinn_expr::{Expr, Function};
use pinn_geometry::{
    End, Face, FacePart, Location, LocationError, Place, PlaceError, Sampler, Side,
};

use crate::{BOTTOM, LEFT, RIGHT, Scene, TOP, count_where, rng};

fn pinned(scene: &mut Scene, fixed: &[(usize, f64)]) -> Place {
    let Ok(Location::Pin(pin)) = scene.locate(fixed) else { panic!("not a pin") };
    Place::pinned(&mut scene.graph, &scene.domain, &[pin], Expr::ONE).unwrap()
}

#[test]
fn ends_are_matched_relative_to_the_interval() {
    for size in [1e-12, 1.0, 1e12] {
        let mut scene = Scene::new(&[(0.0, 0.3 * size); 3]);
        assert_eq!(
            scene.locate(&[(0, (0.1 + 0.2) * size)]),
            Ok(Location::Flat(vec![Side::Face(RIGHT)]))
        );
        assert_eq!(scene.locate(&[(1, 1e-9 * size)]), Err(LocationError::InnerPlane(1)));
        assert_eq!(scene.locate(&[(0, 0.0), (1, 0.0)]), Err(LocationError::Edge));
        assert_eq!(
            scene.locate(&[(2, size)]),
            Err(LocationError::Outside { axis: 2, value: size })
        );
    }
}

#[test]
fn faces_get_their_share_and_their_outward_normal() {
    // The faces of a 1 x 2 x 4 box have areas 8, 4 and 2.
    for scale in [1e-150, 1.0, 1e150] {
        let sides = [scale, 2.0 * scale, 4.0 * scale];
        let place = Scene::new(&sides.map(|side| (0.0, side))).boundary();
        for sampler in Sampler::ALL {
            let points = place.sample(280, sampler, &mut rng());
            for (axis, share) in [80, 40, 20].into_iter().enumerate() {
                assert_eq!(count_where(&points, |p| p[axis] == 0.0), share);
                assert_eq!(count_where(&points, |p| p[axis] == sides[axis]), share);
            }
            for (i, p) in points.iter().enumerate() {
                let outward = |k: usize| f64::from(p[k] == sides[k]) - f64::from(p[k] == 0.0);
                assert_eq!(points.normal(i).unwrap(), [0, 1, 2].map(outward));
            }
        }
    }
}

#[test]
fn a_finite_place_gives_all_of_its_points() {
    let place = Scene::new(&[(2.0, 5.0)]).boundary();
    assert!(place.is_finite());
    for points in [place.sample(0, Sampler::Uniform, &mut rng()), place.probes(100, &mut rng())] {
        assert_eq!(points.coordinates(), [2.0, 5.0]);
        assert_eq!([points.normal(0).unwrap(), points.normal(1).unwrap()], [[-1.0], [1.0]]);
    }
}

#[test]
fn a_filter_that_decides_whole_faces_leaves_them_whole() {
    let mut scene = Scene::new(&[(0.0, 1.0); 2]);
    let filter = scene.below(0, 0.5);
    assert_eq!(scene.narrowed(&[LEFT, RIGHT], filter).unwrap().whole_faces(), Some(vec![LEFT]));
    let half = scene.narrowed(&[LEFT, RIGHT, TOP], filter).unwrap();
    assert_eq!((half.whole_faces(), half.faces()), (None, vec![LEFT, TOP]));
    assert!(half.touches(TOP) && !half.touches(RIGHT));
}

#[test]
fn a_comparison_with_a_constant_finds_a_sliver() {
    let mut scene = Scene::new(&[(0.0, 1.0); 2]);
    let filter = scene.below(1, 1e-12);
    let points = scene.narrowed(&[LEFT], filter).unwrap().sample(50, <_>::default(), &mut rng());
    assert_eq!(count_where(&points, |p| p[0] == 0.0 && p[1] < 1e-12), 50);
}

#[test]
fn a_curved_filter_is_sampled_by_its_area() {
    let mut scene = Scene::new(&[(-1.0, 1.0); 3]);
    let squares = [1, 2].map(|axis| scene.graph.coordinate(axis)).map(|c| scene.graph.powi(c, 2));
    let radius_squared = scene.graph.sum(squares);
    let disk = FacePart { side: Side::Face(LEFT), filter: scene.less(radius_squared, 1.0) };
    let place = scene.place(&[disk, FacePart::whole(RIGHT)]).unwrap();
    for sampler in Sampler::ALL {
        let points = place.sample(7142, sampler, &mut rng());
        let within = |r: f64| count_where(&points, |p| p[0] < 0.0 && p[1].hypot(p[2]) < r);
        assert_eq!(within(1.0), count_where(&points, |p| p[0] < 0.0));
        assert!(within(1.0).abs_diff(3142) < 10 && within(0.5).abs_diff(785) < 80);
    }
}

#[test]
fn the_rest_is_the_spatial_boundary_that_is_not_named() {
    let mut scene = Scene::with_time(&[(0.0, 1.0); 3], Some(2));
    let rest = scene.rest(&[FacePart::whole(LEFT)]).unwrap();
    assert_eq!(rest.whole_faces(), Some(vec![RIGHT, BOTTOM, TOP]));

    let lower = FacePart { side: Side::Face(LEFT), filter: scene.below(1, 0.25) };
    let points = scene.rest(&[lower]).unwrap().sample(150, <_>::default(), &mut rng());
    assert_eq!(count_where(&points, |p| p[0] == 0.0 && p[1] >= 0.25), 30);
    assert_eq!(count_where(&points, |p| p[0] == 0.0 && p[1] < 0.25), 0);

    let all = [LEFT, RIGHT, BOTTOM, TOP].map(FacePart::whole);
    assert_eq!(scene.rest(&all).unwrap_err(), PlaceError::Empty);
}

#[test]
fn empty_and_undefined_filters_are_refused() {
    let mut scene = Scene::new(&[(-1.0, 1.0); 2]);
    let never = scene.below(1, -1.0);
    assert_eq!(scene.narrowed(&[LEFT], never).unwrap_err(), PlaceError::Empty);
    let y = scene.graph.coordinate(1);
    let root = scene.graph.call(Function::Sqrt, y);
    let undefined = scene.less(root, 0.5);
    let error = scene.narrowed(&[LEFT], undefined).unwrap_err();
    assert!(matches!(error, PlaceError::FilterUndefined(point) if point[1] < 0.0));
}

#[test]
fn a_pinned_point_holds_for_all_times() {
    let mut scene = Scene::with_time(&[(0.0, 1.0), (0.0, 1.0), (0.0, 8.0)], Some(2));
    let inner = pinned(&mut scene, &[(0, 0.5), (1, 0.25)]);
    assert!(inner.is_pinned() && !inner.is_finite() && !inner.has_spatial_normal());
    let points = inner.sample(2, Sampler::Grid, &mut rng());
    assert_eq!(points.coordinates(), [0.5, 0.25, 2.0, 0.5, 0.25, 6.0]);
    assert!(pinned(&mut scene, &[(0, 0.5), (1, 0.25), (2, 0.0)]).is_finite());
    assert!(pinned(&mut scene, &[(0, 0.0), (1, 0.25)]).has_spatial_normal());
    assert!(!pinned(&mut scene, &[(0, 0.0), (1, 0.0)]).has_spatial_normal());
    assert!(!scene.faces(&[Face { axis: 2, end: End::Low }]).has_spatial_normal());
}

#[test]
fn probes_reach_the_corners_in_low_dimension() {
    let probes = Scene::new(&[(0.0, 1.0); 3]).faces(&[TOP]).probes(500, &mut rng());
    assert_eq!(count_where(&probes, |p| p[1] == 1.0), 500);
    assert_eq!(count_where(&probes, |p| p.iter().all(|&x| x == 0.0 || x == 1.0)), 4);
    assert_eq!(Scene::new(&[(0.0, 1.0); 100]).boundary().probes(500, &mut rng()).len(), 500);
}
