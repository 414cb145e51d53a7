"""A small Japanese catalog, so that the layout tests do not depend on the real one."""

from gettext import NullTranslations

MESSAGES = {
    "Play": "再生",
    "Pause": "一時停止",
    "speed": "再生速度",
    "step {step:,} of {count:,}": "ステップ {step:,} / {count:,}",
    "Next answer": "次の答え",
    "call tree": "呼び出し木",
    "eliminate tail calls": "末尾呼び出しを除去する",
    "stack limit": "スタックの上限",
    "limit": "上限",
    "Naive": "素朴な再帰",
    "plain recursion": "ふつうの再帰",
    "no trampoline": "トランポリンなし",
    "Trampolined": "トランポリン",
    "CPS on a trampoline": "トランポリン上の CPS",
    "Defunctionalized": "脱関数化",
    "records and a loop": "レコードとループ",
    "✓ returns {value}": "✓ {value} を返しました",
    "✕ overflow at step {step:,}": "✕ ステップ {step:,} でオーバーフロー",
    "stack {count:,}": "スタック {count:,}",
    "heap {count:,}": "ヒープ {count:,}",
    "peak {count:,}": "最大 {count:,}",
    "ghosts {count:,}": "ゴースト {count:,}",
    "{count:,} more": "ほか {count:,} 個",
    "{count:,} ghosts": "ゴースト {count:,} 個",
    "stack: {lanes}": "スタック：{lanes}",
    "heap: {lanes}": "ヒープ：{lanes}",
    "step 1": "ステップ 1",
    "depth over time": "深さの推移",
    "{count:,} calls": "呼び出し {count:,} 回",
    "on the stack": "スタック上",
    "{count:,} repeated": "重複 {count:,} 回",
    "Stack": "スタック",
    "What is left to compute": "残っている計算",
    "Failure continuations": "失敗継続",
    "no more values": "これ以上の値はありません",
    "✕ waits": "✕ 待機",
    "✓ tail call": "✓ 末尾呼び出し",
    "`{call}` is called.": (
        "`{call}`が呼び出されます。呼び出した側のフレームは、この呼び出しが値を返すまで、"
        "スタックの上で待ち続けます（「末尾呼び出し」ではないからです）。"
    ),
}


class JapaneseCatalog(NullTranslations):
    def gettext(self, message):
        return MESSAGES.get(message, message)

    def ngettext(self, singular, plural, count):
        return self.gettext(plural)


def 階乗(数):
    return 1 if 数 == 0 else 数 * 階乗(数 - 1)
