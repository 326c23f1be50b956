//! spade: typed edits to a triangulation, whose branches depend on how points of floats lie.
#![no_main]
use libfuzzer_sys::arbitrary::{self, Arbitrary};
use libfuzzer_sys::fuzz_target;
use spade::{
    ConstrainedDelaunayTriangulation, FloatTriangulation, Point2, RefinementParameters,
    Triangulation,
};
use std::hint::black_box;

type Mesh = ConstrainedDelaunayTriangulation<Point2<f64>>;

#[derive(Arbitrary, Debug)]
enum Edit {
    Insert([f32; 2]),
    Remove(u8),
    Constrain(u8, u8),
    Cross([f32; 2], [f32; 2]),
    Interpolate([f32; 2]),
    Refine { outer_faces: bool },
}

/// Points of very different sizes are beyond the precision that refining needs.
fn point(coordinates: [f32; 2]) -> Option<Point2<f64>> {
    let is_modest = |value: &f32| *value == 0.0 || (1e-3..1e6).contains(&value.abs());
    coordinates.iter().all(is_modest).then(|| coordinates.map(f64::from).into())
}

fn apply(mesh: &mut Mesh, edit: &Edit) -> Option<()> {
    let vertex = |index: u8| mesh.fixed_vertices().nth(index.into());
    match *edit {
        Edit::Insert(at) => _ = mesh.insert(point(at)?),
        Edit::Remove(index) => _ = mesh.remove(vertex(index)?),
        // This release may never finish following a line through a mesh without triangles.
        _ if mesh.all_vertices_on_line() => {}
        Edit::Constrain(from, to) => _ = mesh.try_add_constraint(vertex(from)?, vertex(to)?),
        Edit::Cross(from, to) => {
            _ = black_box(mesh.intersects_constraint(point(from)?, point(to)?))
        }
        Edit::Interpolate(at) => {
            black_box(mesh.barycentric().interpolate(|v| v.position().x, point(at)?));
        }
        Edit::Refine { outer_faces } => {
            let limit = RefinementParameters::new().with_max_additional_vertices(8);
            black_box(mesh.refine(limit.exclude_outer_faces(!outer_faces)));
        }
    }
    Some(())
}

fuzz_target!(|input: (Vec<[f32; 2]>, Vec<Edit>)| {
    let (points, edits) = input;
    let Ok(mut mesh) = Mesh::bulk_load(points.into_iter().filter_map(point).take(32).collect())
    else {
        return;
    };
    for edit in edits.iter().take(32) {
        apply(&mut mesh, edit);
    }
});
