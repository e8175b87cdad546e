// Station 3.

const MEANINGS = [
  [/^.load(_\d)?$/, "Pushes a copy of a local slot."],
  [/^.store(_\d)?$/, "Pops the top value into a local slot."],
  [/^.aload$/, "Pops an array and an index, and pushes that element."],
  [/^.astore$/, "Pops an array, an index and a value, and stores the element."],
  [/const|push$|^ldc/, "Pushes a constant."],
  [/^iinc$/, "Adds to a local slot, and leaves the stack alone."],
  [
    /^new$/,
    "Allocates an object with zeroed fields, and pushes a reference to it. Its constructor is a separate call.",
  ],
  [/newarray$/, "Pops a length for each dimension, allocates the array, and pushes a reference to it."],
  [/^arraylength$/, "Pops an array, and pushes its length."],
  [/^dup/, "Copies the top of the stack. A reference is copied, and not its object."],
  [/^pop/, "Drops the top of the stack."],
  [/^swap$/, "Exchanges the top two values."],
  [/^getfield$/, "Pops a reference, and pushes a field of that object."],
  [/^putfield$/, "Pops a reference and a value, and stores the value in a field of that object."],
  [/^getstatic$/, "Pushes a static field."],
  [/^putstatic$/, "Pops a value into a static field."],
  [/^invokedynamic$/, "Pops the arguments, and calls what this site was linked to when it first ran."],
  [/^invoke/, "Pops the arguments, which become the first local slots of a new frame."],
  [/^return$/, "Ends this frame."],
  [/return$/, "Ends this frame, and moves the top value to the caller's stack."],
  [/^if/, "Pops what it tests, and jumps if the test holds."],
  [/^goto/, "Jumps."],
  [/switch$/, "Pops a key, and jumps to its case."],
  [/cmp/, "Pops two numbers, and pushes -1, 0 or 1."],
  [/^.2.$/, "Converts the top value to another type."],
  [/^.neg$/, "Negates the top value."],
  [/^.(add|sub|mul|div|rem|and|or|xor|u?sh[lr])$/, "Pops two numbers, and pushes the result."],
  [/^checkcast$/, "Throws unless the top reference is null or of this type."],
  [/^instanceof$/, "Pops a reference, and pushes whether it is of this type."],
  [/^athrow$/, "Pops an exception, and leaves frames until one has a handler for it."],
  [/^monitor/, "Pops a reference, and takes or releases the lock of that object."],
];

const SLOT_KINDS = { I: "int", J: "long", F: "float", D: "double", R: "return address", X: "reference" };

const operandText = ({ mnemonic, operands }) =>
  operands[0] === '"' || mnemonic.startsWith("ldc") ? operands : operands.replace(/^.*\//, "");

function bytecodeCard({ method, instruction }, aside = `program counter ${instruction.bci}`) {
  const place = method.code.indexOf(instruction);
  const shown = method.code.slice(Math.max(0, place - 300), place + 300);
  const lines = shown.map((each, index) => {
    const text = method.source?.lines?.[each.line - 1]?.trim() ?? "";
    return [
      each.line > 0 &&
        each.line !== shown[index - 1]?.line &&
        html(".line.statement", html("span.gutter"), html("code", text.slice(0, 200) || `line ${each.line}`)),
      html(
        ".line",
        { class: each === instruction && "current" },
        html("span.gutter", each.bci),
        html("code", html("span.mnemonic", each.mnemonic), operandText(each)),
      ),
    ];
  });
  return card("Bytecode", aside, scroller(".listing", "bytecode", "Bytecode", lines));
}

// A long or a double takes two slots, and the second has no value of its own.
function slotElement(values, index, key, { name, descriptor, isUsed }) {
  const value = values[index] ?? null;
  const isHalf = value === null && /^[JD]/.test(values[index - 1] ?? "");
  const text = valueText(value, view.moment, descriptor);
  const kind = isReference(value) ? "reference" : isHalf ? "second half" : (SLOT_KINDS[value?.[0]] ?? "");
  return html(
    ".slot",
    { class: isUsed && "used" },
    { class: value === null && !isHalf && "empty" },
    html("span.index", index),
    name && html("span.clip", name),
    html("small", kind),
    isReference(value) && value > 0 ? button(".link.clip", key, openObject(value), text) : html("code.clip", text),
  );
}

function slotCards(frame, isCalling) {
  const { method, instruction, locals, operands } = frame;
  const values = locals.map((local) => local.value);
  const taken = isCalling ? operands.length : operands.length - instruction.pops;
  const localSlots = locals.map((local, index) =>
    slotElement(values, index, `local${index}`, { ...local, isUsed: index === instruction.local }),
  );
  const stackSlots = Array.from({ length: Math.min(method.stack, operands.length + 8) }, (_, index) =>
    slotElement(operands, index, `operand${index}`, { isUsed: index >= taken && index < operands.length }),
  );
  const slots = (key, elements) =>
    scroller(".slots", key, key, elements.length ? elements : html("p.muted", "This method needs none."));
  return [
    card("Local slots", several(method.locals, "slot"), slots("Local slots", localSlots)),
    card(
      "Operand stack",
      `${operands.length} of ${several(method.stack, "slot")}, top first`,
      slots("Operand stack", stackSlots.reverse()),
    ),
  ];
}

function framePicker(stacks, chosen) {
  const open = openFramesOf(stacks);
  const rows = stacks
    .toSorted((a, b) => a.id - b.id)
    .map((stack) => {
      const frames = stack.frames.toReversed().map((frame) => {
        if (!frame.method) return html("span.pill.muted", several(frame.run, "other frame"));
        const index = open.indexOf(frame);
        return button(
          ".pill",
          `frame${index}`,
          () => choose({ frame: index }),
          { "aria-pressed": String(frame === chosen) },
          frame.title,
        );
      });
      return html(".pills", html("span.muted.clip", `${stack.name}, ${size(stack.bytes)} of stack`), frames);
    });
  return html(".picker", rows);
}

const frameStation = {
  name: "Frame",
  question: "What is inside a frame?",
  answer: () =>
    "Numbered slots for the arguments and variables, a small stack on which instructions pass values to each other, " +
    "and a counter that points at the next instruction. The class file fixes how many slots there are.",
  needsFilm: true,
  track: instructionTrack,
  status: () => [
    html("span.clip", `In ${chosenFrame(stacksAt(view.moment)).title}`),
    interludes(Math.max(0, view.moment - 1)),
  ],
  draw() {
    const stacks = stacksAt(view.moment);
    const frame = chosenFrame(stacks);
    const { instruction, method } = frame;
    const isCalling = !stacks.some((stack) => stack.frames[0] === frame);
    const meaning = isCalling
      ? "This frame waits here until a newer one ends."
      : MEANINGS.find(([pattern]) => pattern.test(instruction.mnemonic))?.[1];
    const next = card(
      isCalling ? "In progress" : "Next instruction",
      frame.isOptimized ? "rebuilt from optimised code" : `this frame takes ${method.frameSize} bytes`,
      html(".next", html("code", html("b", instruction.mnemonic), " ", operandText(instruction)), html("p", meaning)),
    );
    return [
      framePicker(stacks, frame),
      html(".columns.frame", bytecodeCard(frame), html(".pile", next, html(".columns", slotCards(frame, isCalling)))),
    ];
  },
};
