// Trains a perceptron to tell ten kinds of clothing apart, on the Fashion-MNIST images.
//
//   tfcc examples/fashion_mnist.tl -O [-- FOLDER]
//
// FOLDER holds the four IDX files. The default is where Debian's dataset-fashion-mnist puts them.
import nn

let EPOCHS = 6
let BATCH = 128

struct Net {
  first: Dense
  second: Dense
  out: Dense

  func call(self, images: u8[n, 28, 28]) -> f32[n, 10] {
    let pixels = f32(reshape(images, [n, 784])) / 255
    return self.out(relu(self.second(relu(self.first(pixels)))))
  }
}

func read_examples(prefix: str) {
  let images: u8[n, 28, 28] = load(prefix + "-images-idx3-ubyte.gz")
  let labels: u8[n] = load(prefix + "-labels-idx1-ubyte.gz")
  return (images, labels)
}

func main() {
  let folder = len(args()) > 0 ? args()[0] : "/usr/share/datasets/fashion-mnist"
  let (images, labels) = read_examples(folder + "/train")
  let (test_images, test_labels) = read_examples(folder + "/t10k")

  var net = Net(dense(784, 256), dense(256, 128), dense(128, 10))
  var opt = adam(net)
  let batches = len(images) / BATCH
  for epoch in 0..EPOCHS {
    let order = permutation(len(images))
    var total = 0.0
    for b in 0..batches {
      let batch = order[b * BATCH + arange(BATCH)]
      let (loss, gradient) = value_and_grad(|m| cross_entropy(m(images[batch]), labels[batch]))(net)
      // The rate falls to zero, so that the model settles.
      opt.rate = 2e-3 * (1 - f32(epoch * batches + b) / (EPOCHS * batches))
      opt.step(&net, gradient)
      total += loss
      progress(b + 1, batches, note: format("epoch {}", epoch + 1))
    }
    print(format("epoch {} of {}: loss {:.4f}", epoch + 1, EPOCHS, total / batches))
  }
  print(format("test accuracy: {:.4f}", mean(argmax(net(test_images), axis: 1) == test_labels)))
}
