"""Runs the screen of `label` and `sort`: its keys, and the work that goes on behind it."""

import asyncio
import io
from collections.abc import Callable
from contextlib import suppress

from prompt_toolkit import ANSI, Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.input import create_input
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import BufferControl, FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.layout.processors import BeforeInput
from rich.console import Console
from rich.text import Text

from nbcli.errors import NbcliError
from nbcli.labelling.class_menu import check_class_name
from nbcli.labelling.session import LabellingSession
from nbcli.render.label_screen import PROMPT, LabelScreen, shaded_document
from nbcli.render.plain_text import printable

_RETRY_SECONDS = 2  # while the sheet cannot be written
_ESCAPE_SECONDS = 0.05  # within which Esc may turn out to begin another key


def run_labelling(session: LabellingSession) -> None:
    """Asks until the person ends it."""
    _LabelApplication(session).run()


class _LabelApplication:
    def __init__(self, session: LabellingSession) -> None:
        self.session, self.screen = session, LabelScreen(session)
        self.prompt = Buffer(multiline=False, on_text_changed=self._typed)
        self.answered, self.learned, self.moved = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self.drawn = [ANSI(""), ANSI("")]  # above the prompt, and below it
        prompt = BufferControl(self.prompt, [BeforeInput(PROMPT, "bold")])
        parts = [
            Window(FormattedTextControl(lambda: self.drawn[0]), dont_extend_height=True),
            Window(prompt, height=1),
            Window(FormattedTextControl(lambda: self.drawn[1])),
        ]
        self.application: Application[None] = Application(
            Layout(HSplit(parts), prompt),
            key_bindings=self._keys(),
            full_screen=True,
            before_render=self._draw,
            input=create_input(always_prefer_tty=True),  # the documents may have come by a pipe
        )
        self.application.ttimeoutlen = _ESCAPE_SECONDS

    def run(self) -> None:
        async def run_all() -> None:
            works = self._learn, self._measure, self._shade
            tasks = [asyncio.create_task(work()) for work in works]
            tasks.append(asyncio.create_task(self.application.run_async()))
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            with suppress(EOFError):  # the terminal has gone
                done.pop().result()

        asyncio.run(run_all())

    def _draw(self, application: Application[None]) -> None:
        height, width = application.output.get_size()
        self.drawn = list(map(_formatted, self.screen.lines(width, height)))

    def _keys(self) -> KeyBindings:
        keys, screen = KeyBindings(), self.screen
        is_idle = Condition(lambda: not self.prompt.text)

        def bind(action: Callable[[], object], *names: str, when: Condition | bool = True) -> None:
            for name in names:
                keys.add(name, filter=when, eager=True)(lambda event: action() and None)

        bind(self._accept, "enter")
        bind(self._skip, "right", "tab", when=is_idle)
        bind(self._back, "left", "s-tab", when=is_idle)
        bind(lambda: self._select(-1), "up", "c-p")
        bind(lambda: self._select(1), "down", "c-n")
        bind(lambda: self._scroll(-1), "pageup")
        bind(lambda: self._scroll(1), "pagedown")
        bind(self._clear, "escape")
        bind(self._end, "c-c", "c-d", "<sigint>")

        def digit(event: KeyPressEvent) -> None:
            if named := [each.name for each in screen.choices() if each.key == event.data]:
                self._answer(named[0])
            else:
                self.prompt.insert_text(event.data)

        for number in "0123456789":
            keys.add(number)(digit)
        return keys

    def _typed(self, prompt: Buffer) -> None:
        self.screen.typed, self.screen.selected = prompt.text, 0

    def _clear(self) -> None:
        self.prompt.text = ""

    def _end(self) -> None:
        if not self.application.is_done:
            self.application.exit()

    def _select(self, step: int) -> None:
        self.screen.selected = (self.screen.selected + step) % max(len(self.screen.choices()), 1)

    def _scroll(self, pages: int) -> None:
        self.screen.scrolled += pages * max(self.screen.page - 1, 1)

    def _accept(self) -> None:
        if offered := self.screen.choices():
            self._answer(offered[self.screen.selected].name)

    def _answer(self, name: str) -> None:
        def answer() -> None:
            check_class_name(name, self.session.sheet.path)
            self.session.answer(name)

        self._step(answer, Text.assemble(("✓ ", "green"), printable(name)))

    def _skip(self) -> None:
        if question := self.session.question:
            self._step(self.session.skip, Text("" if question.row.label else "Skipped", "dim"))

    def _back(self) -> None:
        self._step(self.session.back, Text())

    def _step(self, step: Callable[[], None], notice: Text) -> None:
        """Moves to another document, or stays and says why."""
        changes = self.session.changes
        try:
            step()
        except NbcliError as error:
            self.screen.notice = Text(printable(f"Not saved: {error}"), "red")
            return
        self._clear()
        self.screen.notice = notice
        self.screen.show_question()
        self.moved.set()
        if self.session.changes > changes:
            self.answered.set()

    async def _learn(self) -> None:
        """Saves, and fits the model again, as often as it can keep up with the answers."""
        session = self.session
        steps = [session.save]
        while True:
            self.answered.clear()
            for step in steps:
                await asyncio.to_thread(step)
                self.application.invalidate()
            self.learned.set()
            while session.problem and not self.answered.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.answered.wait(), _RETRY_SECONDS)
                await asyncio.to_thread(session.save)
                self.application.invalidate()
            await self.answered.wait()
            steps = [session.save, session.refit]

    async def _measure(self) -> None:
        """Works out the progress, which takes too long for the next picks to wait for it."""
        while True:
            await self.learned.wait()
            self.learned.clear()
            await asyncio.to_thread(self.session.measure)
            self.application.invalidate()

    async def _shade(self) -> None:
        """Adds the evidence to the document that is shown, which does not wait for it."""
        while True:
            self.moved.clear()
            if question := self.screen.question:
                document = await asyncio.to_thread(shaded_document, question)
                if question is self.screen.question:
                    self.screen.document = document
                    self.application.invalidate()
            await self.moved.wait()


def _formatted(lines: list[Text]) -> ANSI:
    codes = io.StringIO()
    console = Console(file=codes, force_terminal=True, color_system="truecolor")
    console.print(Text("\n").join(lines), end="", soft_wrap=True)
    return ANSI(codes.getvalue())
