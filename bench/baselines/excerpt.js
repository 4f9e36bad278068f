// SoL-Pi's rule for large results: over 10 KiB, a result is sent twice and then cut to 1 KiB of head and tail.
export default function (pi) {
  pi.on("context", ({ messages }) => {
    let age = 0;
    for (const message of messages.toReversed()) {
      if (message.role === "assistant") age++;
      if (message.role !== "toolResult" || message.isError || age < 2) continue;
      for (const block of message.content) {
        if (block.text?.length > 10_240)
          block.text = `${block.text.slice(0, 512)}\n[cut]\n${block.text.slice(-512)}`.toWellFormed();
      }
    }
  });
}
