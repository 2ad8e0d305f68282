# /// script
# requires-python = "==3.11.*"
# dependencies = [
#     "blenderproc==2.8.0", "bpy==4.2.*", "numpy<2",
#     # What BlenderProc imports, and would install into its own copy of Blender:
#     "gitpython", "h5py", "imageio", "matplotlib", "opencv-python-headless", "pypng", "rich", "scikit-image",
#     "trimesh",
# ]
# ///
"""Renders the scene.npz in a folder to view0000.png and on, as GET3D's data was rendered. Y is up here too."""

import os
import sys
from pathlib import Path

os.environ["OUTSIDE_OF_THE_INTERNAL_BLENDER_PYTHON_ENVIRONMENT_BUT_IN_RUN_SCRIPT"] = "1"  # Blender is a module here

import bpy  # isort: skip
import numpy as np
from blenderproc.api import camera, renderer, types
from blenderproc.python.utility.Initializer import _Initializer, clean_up
from blenderproc.python.utility.SetupUtility import SetupUtility


def material(texture: Path) -> bpy.types.Material:
    """A texture times the mesh's tint."""
    result = bpy.data.materials.new(texture.stem)
    result.use_nodes = True
    nodes, link = result.node_tree.nodes, result.node_tree.links.new
    image, tint, product = (nodes.new(f"ShaderNode{kind}") for kind in ("TexImage", "VertexColor", "VectorMath"))
    image.image, tint.layer_name, product.operation = bpy.data.images.load(str(texture)), "tint", "MULTIPLY"
    link(image.outputs["Color"], product.inputs[0])
    link(tint.outputs["Color"], product.inputs[1])
    link(product.outputs[0], nodes["Principled BSDF"].inputs["Base Color"])
    return result


def add_mesh(scene: dict[str, np.ndarray], folder: Path) -> None:
    mesh = bpy.data.meshes.new("object")
    vertices = scene["corners"].reshape(-1, 3)
    mesh.from_pydata(vertices.tolist(), [], np.arange(len(vertices)).reshape(-1, 3).tolist(), shade_flat=False)
    mesh.uv_layers.new().data.foreach_set("uv", scene["uv"].ravel())
    tint = np.pad(scene["tint"], ((0, 0), (0, 0), (0, 1)), constant_values=1)
    mesh.color_attributes.new("tint", "FLOAT_COLOR", "CORNER").data.foreach_set("color", tint.ravel())
    for index in range(scene["material"].max() + 1):
        mesh.materials.append(material(folder / f"texture{index}.png"))
    mesh.polygons.foreach_set("material_index", scene["material"])
    mesh.normals_split_custom_set(scene["normals"].reshape(-1, 3).tolist())
    bpy.context.collection.objects.link(bpy.data.objects.new("object", mesh))


def import_original(scene: dict[str, np.ndarray]) -> None:
    bpy.ops.wm.obj_import(filepath=str(scene["path"]), forward_axis="Y", up_axis="Z")  # these turn nothing
    for thing in bpy.context.selected_objects:
        thing.matrix_world = scene["to_ours"].T.tolist()  # a plain list is read column by column
    for nodes in (material.node_tree.nodes for material in bpy.data.materials if material.use_nodes):
        for node in [node for node in nodes if node.type == "TEX_IMAGE" and node.image]:
            path = Path(node.image.filepath).resolve()
            if not (path.is_relative_to(str(scene["root"])) and path.is_file()):
                nodes.remove(node)  # Kd then shows, where Blender would paint a missing texture purple


def add_lights() -> None:
    """GET3D's wide lamp overhead, with the point lamp and gray world of Blender's default scene."""
    overhead, point = types.Light("AREA"), types.Light("POINT")
    overhead.set_location([0, 0.5, 0])
    overhead.set_rotation_euler([-np.pi / 2, 0, 0])
    overhead.blender_obj.data.size = 100
    overhead.set_energy(30_000 * np.pi / 4)  # GET3D's 30,000 W: since Blender 4.0, a watt is 4 / pi as bright
    point.set_location([4.076, 5.904, -1.005])
    point.set_energy(1000)
    renderer.set_world_background([0.05, 0.05, 0.05])


def main(folder: Path) -> None:
    scene = dict(np.load(folder / "scene.npz"))
    # The steps of blenderproc.init(), less its choice of language, which the module has no way to set.
    SetupUtility.setup_utility_paths(str(folder))
    clean_up(clean_up_camera=True)
    bpy.context.scene.render.engine = "CYCLES"
    renderer.set_render_devices()
    _Initializer.set_default_parameters()

    if "path" in scene:
        import_original(scene)
    else:
        add_mesh(scene, folder)
    add_lights()
    size = int(scene["size"])
    camera.set_intrinsics_from_blender_params(float(scene["field_of_view"]), size, size, lens_unit="FOV")
    for pose in scene["poses"]:
        camera.add_camera_pose(pose)
    renderer.set_max_amount_of_samples(32)
    renderer.set_light_bounces(diffuse_bounces=1, glossy_bounces=1)
    renderer.set_denoiser(None)
    bpy.context.scene.cycles.use_denoising, bpy.context.view_layer.cycles.use_denoising = True, True
    bpy.context.scene.cycles.filter_width = 0.01  # hard edges
    renderer.set_output_format("PNG", enable_transparency=True, view_transform="Filmic")
    renderer.render(str(folder), "view", return_data=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    os._exit(0)  # with BlenderProc loaded, the bpy module crashes as the interpreter shuts down
