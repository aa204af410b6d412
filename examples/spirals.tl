// Learns to tell three spirals apart, and saves a picture of the points over what the model thinks of the whole plane.
//
//   tfcc examples/spirals.tl -O [-- PICTURE.png]
import nn

let POINTS = 600
let SIDE = 400   // of the picture, in pixels
let COLOURS = [[0.9, 0.4, 0.1], [0.1, 0.5, 0.8], [0.2, 0.7, 0.4]]

struct Net {
  first: Dense
  second: Dense
  out: Dense

  func call(self, x) { return self.out(tanh(self.second(tanh(self.first(3 * x))))) }
}

// Points inside the square from -1 to 1, and the arm that each is on.
func spirals() {
  let arms = arange(POINTS) % 3
  let radius = linspace(0.08, 0.9, POINTS)
  let angle = 8 * radius + arms * 2 * pi / 3 + 0.15 * normal([POINTS])
  return (stack((radius * cos(angle), radius * sin(angle)), axis: 1), arms)
}

func picture(net, points, arms) {
  let axis = linspace(-1, 1, SIDE)
  let plane = [[x, y] for y in axis, x in axis]
  var pixels = 0.6 + 0.4 * (softmax(net(plane)) @ COLOURS)
  for (point, arm) in zip(points, arms) {
    let at = i64((point + 1) / 2 * SIDE)
    pixels[at[1] - 2:at[1] + 2, at[0] - 2:at[0] + 2] = 0.8 * COLOURS[arm]
  }
  return u8(round(255 * pixels))
}

func main() {
  let (points, arms) = spirals()
  var net = Net(dense(2, 32), dense(32, 32), dense(32, 3))
  var opt = adam(net, rate: 0.01)
  for _ in 0..500 { opt.step(&net, grad(|m| cross_entropy(m(points), arms))(net)) }
  print(format("accuracy: {:.2f}", mean(argmax(net(points), axis: 1) == arms)))

  let path = len(args()) > 0 ? args()[0] : "spirals.png"
  save(path, picture(net, points, arms))
  print("saved", path)
}
