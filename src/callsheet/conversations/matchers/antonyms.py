"""The everyday opposites of commands and states, such as open and closed."""

import re
from functools import cache

# Pairs of one form, so that each can take the other's place. A word's first pair is its plainest opposite.
# `clauses` joins "in stock" and "sold out" into words, and writes the "in" of "log in" as "inward".
_PAIRS = """
    on/off up/down open/closed opened/closed open/close opening/closing open/shut opened/shut lock/unlock
    locked/unlocked locking/unlocking locked/open arm/disarm armed/disarmed mute/unmute muted/unmuted
    start/stop started/stopped starting/stopping running/stopped playing/paused play/pause resumed/paused
    playing/stopped started/ended started/cancelled enable/disable enabled/disabled activated/deactivated
    active/inactive connected/disconnected online/offline available/unavailable available/soldout
    instock/outofstock instock/soldout inward/outward add/remove added/removed added/deleted created/deleted
    saved/deleted saved/discarded kept/deleted set/cancelled set/cleared set/deleted set/removed
    confirmed/cancelled booked/cancelled scheduled/cancelled placed/cancelled reserved/cancelled
    renewed/cancelled active/cancelled active/expired valid/invalid valid/expired approved/declined
    approved/denied approved/rejected accepted/rejected accepted/declined confirmed/declined granted/denied
    allowed/forbidden allowed/blocked allowed/denied succeeded/failed passed/failed successful/unsuccessful
    success/failure increase/decrease increased/decreased increased/reduced increased/lowered raise/lower
    raised/lowered higher/lower high/low louder/quieter brighter/dimmer brightened/dimmed warmer/cooler
    warmer/colder hot/cold warm/cold heating/cooling faster/slower more/less maximum/minimum above/below
    before/after early/late earlier/later next/previous first/last forward/backward won/lost win/lose
    bought/sold buy/sell sent/received charged/refunded credited/debited deposited/withdrew
    deposit/withdrawal arrives/departs arrival/departure paid/unpaid full/empty free/busy show/hide
    shown/hidden public/private true/false correct/incorrect correct/wrong yes/no
    eingeschaltet/ausgeschaltet angeschaltet/ausgeschaltet an/aus geöffnet/geschlossen offen/geschlossen
    verriegelt/entriegelt abgeschlossen/aufgeschlossen gestartet/gestoppt bestätigt/storniert allumé/éteint
    allumée/éteinte ouvert/fermé ouverte/fermée confirmé/annulé confirmée/annulée encendido/apagado
    encendida/apagada abierto/cerrado abierta/cerrada confirmado/cancelado confirmada/cancelada
    acceso/spento accesa/spenta aperto/chiuso aperta/chiusa aberto/fechado aberta/fechada aan/uit open/dicht
    включен/выключен включён/выключен включена/выключена открыт/закрыт открыта/закрыта
    打开/关闭 开启/关闭 打開/關閉 开/关 上锁/解锁 锁定/解锁 开始/停止 调高/调低 添加/删除
    成功/失败 确认/取消 開け/閉め 開き/閉まり 開/閉 つけ/消し オン/オフ 施錠/解錠
    ロック/アンロック ロック/解除 開始/停止 上げ/下げ 追加/削除 성공/실패 켰/껐 켜/꺼 열/닫
"""


@cache
def antonyms() -> dict[str, list[str]]:
    """Each word with its opposites, the plainest first."""
    table: dict[str, list[str]] = {}
    for one, other in re.findall(r"(\S+)/(\S+)", _PAIRS):
        table.setdefault(one, []).append(other)
        table.setdefault(other, []).append(one)
    return table
