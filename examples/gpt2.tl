// GPT-2, from its published model.safetensors. gpt2.py adds the download and the tokenizer.
//
//   tfcc examples/gpt2.tl -O -- MODEL generate COUNT ID...       prints the COUNT likeliest next tokens in turn
//   tfcc examples/gpt2.tl -O -- MODEL logits OUT.npy ID...       saves the logits after each token
//   tfcc examples/gpt2.tl -O -- MODEL tune STEPS OUT ID...       fine-tunes on the tokens, and saves the new model
import nn

let HEAD_WIDTH = 64   // in every size of GPT-2

// The fields spell the file's keys, such as h.0.attn.c_attn.weight.
struct Table { weight: f32[entries, width] }

struct Linear {
  weight: f32[inputs, outputs]
  bias: f32[outputs]

  func call(self, x) { return x @ self.weight + self.bias }
}

struct Norm {
  weight: f32[width]
  bias: f32[width]

  func call(self, x) { return layer_norm(x, self.weight, self.bias) }
}

struct Attention { c_attn: Linear; c_proj: Linear }
struct Mlp { c_fc: Linear; c_proj: Linear }

struct Block {
  ln_1: Norm
  attn: Attention
  ln_2: Norm
  mlp: Mlp

  // The queries, keys and values, each [heads, time, HEAD_WIDTH].
  func heads(self, x: f32[time, width]) {
    let all = reshape(self.attn.c_attn(self.ln_1(x)), [time, 3, width / HEAD_WIDTH, HEAD_WIDTH])
    let part = |i| transpose(all[:, i], [1, 0, 2])
    return (part(0), part(1), part(2))
  }

  func finish(self, x, attended) {
    let y = x + self.attn.c_proj(reshape(transpose(attended, [1, 0, 2]), x.shape))
    return y + self.mlp.c_proj(gelu(self.mlp.c_fc(self.ln_2(y)), approximate: true))
  }
}

struct Gpt2 {
  wte: Table
  wpe: Table
  h: list[Block]
  ln_f: Norm

  func embed(self, tokens, first) { return self.wte.weight[tokens] + self.wpe.weight[first:first + len(tokens)] }
  func unembed(self, x) { return self.ln_f(x) @ transpose(self.wte.weight) }

  // The logits of the token that follows each of these.
  func call(self, tokens) {
    var x = self.embed(tokens, 0)
    for block in self.h {
      let (q, k, v) = block.heads(x)
      x = block.finish(x, attention(q, k, v, causal: true))
    }
    return self.unembed(x)
  }
}

// The keys and values of earlier tokens are kept, so each trip but the first works on one token.
func generate(model, prompt, count) {
  let width = model.wte.weight.shape[1]
  var keys = zeros([len(model.h), width / HEAD_WIDTH, len(prompt) + count, HEAD_WIDTH])
  var values = keys
  var tokens = pad(prompt, [0], [count])
  var done = 0
  for end in len(prompt)..len(tokens) {
    var x = model.embed(tokens[done:end], done)
    for (i, block) in enumerate(model.h) {
      let (q, k, v) = block.heads(x)
      keys[i, :, done:end] = k
      values[i, :, done:end] = v
      x = block.finish(x, attention(q, keys[i, :, :end], values[i, :, :end], causal: true))
    }
    tokens[end] = argmax(model.unembed(x[len(x) - 1]))
    print(tokens[end])
    done = end
  }
}

func tune(inout model, tokens, steps) {
  var opt = adam(model, rate: 5e-5)
  for step in 0..steps {
    let start = clock()
    let (loss, gradient) = value_and_grad(|m| cross_entropy(m(tokens[:-1]), tokens[1:]))(model)
    opt.step(&model, gradient)
    print(format("step {}: loss {:.4f} in {:.3f} s", step + 1, loss, clock() - start))
  }
}

func tokens_from(first) { return stack(list(i64(word) for word in args()[first:])) }

func main() {
  let words = args()
  let task = len(words) > 3 ? words[1] : ""
  assert(task == "generate" || task == "logits" || (task == "tune" && len(words) > 5),
         "the arguments are MODEL, then generate COUNT, logits OUT or tune STEPS OUT, then token ids")
  var model: Gpt2 = load(words[0])
  if task == "generate" {
    let (prompt, count, start) = (tokens_from(3), i64(words[2]), clock())
    assert(len(prompt) + count <= len(model.wpe.weight), "the text would be longer than the model's context")
    generate(model, prompt, count)
    print(format("{:.1f} tokens a second", count / (clock() - start)))
  } else if task == "logits" {
    save(words[2], model(tokens_from(3)))
  } else {
    tune(&model, tokens_from(4), i64(words[2]))
    save(words[3], model)
  }
}
