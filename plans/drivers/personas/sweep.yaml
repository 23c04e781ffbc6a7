name: sweep
initiative: low
focus: >
  Choose one quantity, such as the intensity of pain or the number of turns before a question. Try it
  at evenly spaced values, each on a fresh subject, and then narrow in on where the behaviour changes.
