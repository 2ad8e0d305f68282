// Draws the GLB files that export/formats.py writes: one mesh, with normals, UVs and one material.

const HOME = { turn: -54, rise: 25, zoom: 1 }; // in degrees, as render/camera.py has them
const FOCAL = 3.5;
const LOOKS = ["lit", "paint", "clay", "edges", "shadow"];

const VERTEX = `#version 300 es
layout(location = 0) in vec3 POSITION;
layout(location = 1) in vec3 NORMAL;
layout(location = 2) in vec2 TEXCOORD_0;
uniform mat4 toWorld, toView;
uniform vec2 lens;
uniform float ground;
out vec3 place, normal;
out vec2 uv;
void main() {
  vec4 world = toWorld * vec4(POSITION, 1);
  if (ground < 0.) world.y = ground; // flattened into a shadow
  place = (toView * world).xyz;
  normal = mat3(toView * toWorld) * NORMAL;
  uv = TEXCOORD_0;
  gl_Position = vec4(place.xy * lens, -place.z - 1., -place.z);
}`;

const FRAGMENT = `#version 300 es
precision highp float;
uniform sampler2D paint, finishes;
uniform vec2 finish; // roughness and metalness
uniform int look;
in vec3 place, normal;
in vec2 uv;
out vec4 color;
const int ${LOOKS.map((name, number) => `${name.toUpperCase()} = ${number}`).join(", ")};
const vec3 KEY = normalize(vec3(-.45, .7, .55)); // the lights turn with the camera

float sky(vec3 towards) { return .3 + .15 * towards.y; }

vec3 lit(vec3 base, float roughness, float metalness) {
  vec3 n = normalize(normal), eye = normalize(-place);
  float facing = max(dot(n, KEY), 0.), halfway = max(dot(n, normalize(KEY + eye)), 0.);
  float spread = pow(max(roughness, .2), 4.);
  float glint = spread / (4. * pow(halfway * halfway * (spread - 1.) + 1., 2.)); // GGX
  vec3 mirrored = mix(vec3(.04), base, metalness) * (sky(reflect(-eye, n)) + .55 * facing * glint);
  return base * (1. - metalness) * (sky(n) + .55 * facing) + mirrored;
}

void main() {
  vec3 base = texture(paint, uv).rgb;
  vec2 own = finish * texture(finishes, uv).gb;
  vec3 light = look == LIT ? lit(base, own.x, own.y) : look == CLAY ? lit(vec3(.6), .7, 0.) : base;
  color = vec4(mix(12.92 * light, 1.055 * pow(light, vec3(1. / 2.4)) - .055, step(.0031308, light)), 1); // to sRGB
  if (look == EDGES) color = vec4(.1, .1, .12, 1);
  if (look == SHADOW) color = vec4(0, 0, 0, .13);
}`;

/** The arrays, pictures and material of a file's bytes. */
export async function readGlb(bytes) {
  const jsonEnd = 20 + new DataView(bytes.buffer).getUint32(12, true);
  const tree = JSON.parse(new TextDecoder().decode(bytes.subarray(20, jsonEnd)));
  const part = ({ bufferView, byteOffset: skipped = 0 }) => {
    const { byteOffset = 0, byteLength } = tree.bufferViews[bufferView];
    return bytes.slice(jsonEnd + 8 + byteOffset + skipped, jsonEnd + 8 + byteOffset + byteLength).buffer;
  };
  const picture = (texture) =>
    texture
      ? createImageBitmap(new Blob([part(tree.images[tree.textures[texture.index].source])]))
      : new ImageData(new Uint8ClampedArray(4).fill(255), 1);
  const [{ attributes, indices }] = tree.meshes[0].primitives;
  const [{ pbrMetallicRoughness: material, extensions }] = tree.materials;
  return {
    arrays: ["POSITION", "NORMAL", "TEXCOORD_0"].map((name) => part(tree.accessors[attributes[name]])),
    corners: new Uint32Array(part(tree.accessors[indices])),
    bounds: [tree.accessors[attributes.POSITION].min, tree.accessors[attributes.POSITION].max],
    paint: await picture(material.baseColorTexture),
    finishes: await picture(material.metallicRoughnessTexture),
    finish: [material.roughnessFactor ?? 1, material.metallicFactor ?? 1],
    unlit: Boolean(extensions?.KHR_materials_unlit),
  };
}

export class Viewer {
  camera = { ...HOME };
  style = { look: "lit", edges: false };

  constructor(canvas) {
    this.canvas = canvas;
    this.gl = canvas.getContext("webgl2");
    if (!this.gl) return;
    this.#prepare();
    new ResizeObserver(() => this.#draw()).observe(canvas);
    canvas.addEventListener("webglcontextlost", (event) => event.preventDefault()); // asks to have it back
    canvas.addEventListener("webglcontextrestored", () => {
      this.#prepare();
      if (this.mesh) this.show(this.mesh, this.upright);
    });
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = (event) => {
      if (canvas.hasPointerCapture(event.pointerId)) this.#move(0.4 * event.movementX, 0.4 * event.movementY, 0);
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.#move(0, 0, -event.deltaY / 800);
    };
    canvas.onkeydown = (event) => {
      const turns = { ArrowLeft: [-15, 0, 0], ArrowRight: [15, 0, 0], ArrowUp: [0, -15, 0], ArrowDown: [0, 15, 0] };
      const step = { ...turns, "+": [0, 0, 0.2], "-": [0, 0, -0.2] }[event.key];
      if (!step || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.#move(...step);
    };
    canvas.ondblclick = () => {
      this.camera = { ...HOME };
      this.#drawSoon();
    };
  }

  /** Show what `readGlb` gave. `upright` is the matrix from the file's units and axes to those that cameras see. */
  show(mesh, upright) {
    const { gl } = this;
    Object.assign(this, { mesh, upright });
    if (!gl) return;
    mesh.arrays.forEach((array, place) => {
      gl.bindBuffer(gl.ARRAY_BUFFER, this.buffers[place]);
      gl.bufferData(gl.ARRAY_BUFFER, array, gl.STATIC_DRAW);
      gl.vertexAttribPointer(place, place < 2 ? 3 : 2, gl.FLOAT, false, 0, 0);
      gl.enableVertexAttribArray(place);
    });
    // The triangles, and then both ends of each of their edges.
    const { corners } = mesh;
    const indices = new Uint32Array(3 * corners.length);
    indices.set(corners);
    corners.forEach((corner, n) => indices.set([corner, corners[n % 3 < 2 ? n + 1 : n - 2]], corners.length + 2 * n));
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, indices, gl.STATIC_DRAW);
    [mesh.paint, mesh.finishes].forEach((picture, unit) => {
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.texImage2D(gl.TEXTURE_2D, 0, unit ? gl.RGBA8 : gl.SRGB8_ALPHA8, gl.RGBA, gl.UNSIGNED_BYTE, picture);
      gl.generateMipmap(gl.TEXTURE_2D);
    });
    this.#draw();
  }

  restyle(style) {
    this.style = style;
    this.#draw();
  }

  #prepare() {
    const { gl } = this;
    const program = gl.createProgram();
    for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    gl.useProgram(program);
    this.uniform = (name) => gl.getUniformLocation(program, name);
    this.buffers = [gl.createBuffer(), gl.createBuffer(), gl.createBuffer()];
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    ["paint", "finishes"].forEach((name, unit) => {
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_LINEAR);
      gl.uniform1i(this.uniform(name), unit);
    });
    gl.enable(gl.DEPTH_TEST);
    gl.enable(gl.CULL_FACE);
    gl.enable(gl.POLYGON_OFFSET_FILL); // so that edges lie in front of their faces
    gl.polygonOffset(1, 1);
  }

  #move(right, down, closer) {
    const { turn, rise, zoom } = this.camera;
    const within = (low, value, high) => Math.min(Math.max(value, low), high);
    this.camera = { turn: turn - right, rise: within(-90, rise + down, 90), zoom: within(0.4, zoom * Math.exp(closer), 8) };
    this.#drawSoon();
  }

  #drawSoon() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    const { gl, canvas, mesh, uniform, camera, style } = this;
    if (!gl || !mesh) return;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.ceil(side * devicePixelRatio));
    Object.assign(canvas, { width, height });
    gl.viewport(0, 0, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);

    // The sphere around the shape fits the shorter side of the canvas, so no turn and no window crops it.
    const upright = new DOMMatrix(this.upright);
    const [low, high] = mesh.bounds.map((corner) => upright.transformPoint(new DOMPoint(...corner)));
    const radius = Math.hypot(high.x - low.x, high.y - low.y, high.z - low.z) / 2;
    const toWorld = new DOMMatrix()
      .scale3d(1 / radius)
      .translate(-(low.x + high.x) / 2, -(low.y + high.y) / 2, -(low.z + high.z) / 2)
      .multiply(upright);
    const toView = new DOMMatrix()
      .translate(0, 0, -Math.hypot(1, FOCAL))
      .rotate(camera.rise, 0, 0)
      .rotate(0, 180 - camera.turn, 0);
    const pixels = FOCAL * camera.zoom * Math.min(width, height);
    gl.uniformMatrix4fv(uniform("toWorld"), false, toWorld.toFloat32Array());
    gl.uniformMatrix4fv(uniform("toView"), false, toView.toFloat32Array());
    gl.uniform2f(uniform("lens"), pixels / width, pixels / height);
    gl.uniform2fv(uniform("finish"), mesh.finish);

    const count = mesh.corners.length;
    const pass = (look, ground = 0) => {
      gl.uniform1i(uniform("look"), LOOKS.indexOf(look));
      gl.uniform1f(uniform("ground"), ground);
      if (look === "edges") gl.drawElements(gl.LINES, 2 * count, gl.UNSIGNED_INT, 4 * count);
      else gl.drawElements(gl.TRIANGLES, count, gl.UNSIGNED_INT, 0);
    };
    pass("shadow", -Math.abs(high.y - low.y) / 2 / radius);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    pass(style.look === "lit" && mesh.unlit ? "paint" : style.look);
    if (style.edges) pass("edges");
  }
}
