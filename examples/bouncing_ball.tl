// Recovers how a ball was thrown, and how bouncy it is, from a few sightings. The gradient goes back through every
// step of the simulation, and through the moments at which the ball hits the floor and the wall.
//
//   tfcc examples/bouncing_ball.tl -O
import nn

let GRAVITY = [0.0, -9.81]
let WALL = 4.0
let SIGHTINGS = 20
let STEPS_BETWEEN = 50
let DT = 0.002

struct Throw {
  velocity: f64[2]
  restitution: f64   // the share of its speed that a bounce gives back
  drag: f64
}

// Where the ball is at each sighting.
func simulate(throw: Throw) {
  var position: f64[2] = [0.0, 1.0]
  var velocity = throw.velocity
  var path = zeros([SIGHTINGS, 2], dtype: f64)
  for sighting in 0..SIGHTINGS {
    for _ in 0..STEPS_BETWEEN {
      velocity += DT * (GRAVITY - throw.drag * velocity)
      position += DT * velocity
      // The part of the step after the impact is replayed at the new speed. That tells the gradient when it happened.
      if position[1] < 0 {
        position[1] *= -throw.restitution
        velocity[1] *= -throw.restitution
      }
      if position[0] > WALL {
        position[0] = WALL - (position[0] - WALL) * throw.restitution
        velocity[0] *= -throw.restitution
      }
    }
    path[sighting] = position
  }
  return path
}

func show(what, throw) {
  print(format("{}: velocity {:.2f}, restitution {:.2f}, drag {:.2f}", what, throw.velocity, throw.restitution, throw.drag))
}

func main() {
  let truth = Throw([3.5, 2.0], restitution: 0.8, drag: 0.2)
  let seen = simulate(truth)

  var guess = Throw([2.5, 1.0], restitution: 0.6, drag: 0.0)
  show("guess", guess)
  var opt = adam(guess, rate: 0.02)
  for step in 0..1000 {
    opt.rate = 0.02 * (1 - step / 1000.0)
    opt.step(&guess, grad(|throw| mean((simulate(throw) - seen) ** 2))(guess))
  }
  show("found", guess)
  show("truth", truth)
}
