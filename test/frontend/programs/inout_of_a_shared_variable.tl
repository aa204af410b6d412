// An inout call stores back only what it changed, so a write to another field by the variable's own name stays.
struct State {
  steps = 0
  w = 0.0

  func step(inout self) {
    self.w += 1
    tick()
  }
}

var state = State()
func tick() { state.steps += 1 }

// The fields of a list's elements come back together.
var states = list(State(), State())
func restart(inout all) {
  all[0].w = 5
  states = states[0:1]
}

func main() {
  restart(&states)
  print(states)
  state.step()
  state.step()
  print(state, variable(variable(zeros([2])), name: "handle").value.value)
}
