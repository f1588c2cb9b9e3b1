"""The three demos in Chinese. This file holds translations only."""

import sys
from pathlib import Path

if not __package__:  # run as a script: import from the parent directory
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from verifier_tools import TRANSLATIONS
from weaver_demo import run_cli

CHINESE_MESSAGES = {
    # Options and messages
    "Combine weak verifiers without labels.": "不用标签，把多个弱 verifier 组合起来。",
    "print only this demo": "只运行这一个演示",
    "print test problem K instead": "不运行演示，只看第 K 道测试题是怎么选的",
    "list the test problems where Weaver fails instead": "不运行演示，只列出 Weaver 选错的测试题",
    "compare the methods over N seeds instead": "不运行演示，用 N 个随机种子比较各种方法",
    "its parameters, as in 100M, 30B or 1e8": "生成模型的参数量，如 100M、30B 或 1e8",
    "a PRM accepts the scores above it": "PRM 的分数高于这个分位数才判「对」",
    "the random seed": "随机种子",
    "half dev, half test": "题目数，开发集和测试集各占一半",
    "for each problem": "每道题的候选数",
    "add a judge, as in 0.9,0.1": "加一个评委，给出它的 TPR 和 FPR，如 0.9,0.1",
    "copy a verifier, as in V4": "加一个照抄别人的 verifier，如 V4",
    "make a verifier's errors independent, for EM's fit only": "打乱一个 verifier 的票，使其错误独立，只影响 EM 的拟合",
    "remove a verifier, as in V1": "去掉一个 verifier，如 V1",
    "wait for Enter after each table": "每显示一张表就停下，按回车继续",
    "print the version and exit": "显示版本号并退出",
    "[Enter]": "[按回车继续]",
    "{} must be at least {}, got {}": "{} 至少为 {}，不能是 {}",
    "--problems times --candidates must be at most {:,}, got {:,}": "--problems 与 --candidates 的乘积不能超过 {:,}，现在是 {:,}",
    "--generator must be a size such as 100M, 30B or 1e8, got {!r}": "--generator 要写成 100M、30B 或 1e8 这样的参数量，不能是 {!r}",
    "--show and --failures are for one seed, so leave out --seeds": "--show 和 --failures 只针对一个种子，请去掉 --seeds",
    "--quantile must be between 0 and 1, got {:g}": "--quantile 必须在 0 和 1 之间，不能是 {:g}",
    "--show must be a test problem from 1 to {}, got {}": "--show 后面要写测试题的题号，从 1 到 {}，不能是 {}",
    "--judge must be TPR,FPR from 0 to 1, got {!r}": "--judge 要写成 TPR,FPR，两个数都在 0 到 1 之间，不能是 {!r}",
    "{} must have a TPR and an FPR from 0 to 1, got {!r}": "{} 的 TPR 和 FPR 都要在 0 到 1 之间，不能是 {!r}",
    "{} must be one of {}, got {!r}": "{} 后面要写 {} 之一，不能是 {!r}",
    "verifier names must be unique, got {!r} twice": "verifier 不能重名，{!r} 出现了两次",
    "{} joins only in demo 2; use --demo 2": "{} 到演示 2 才加入；请用 --demo 2",
    "EM needs three verifiers whose votes differ, got {}; --drop fewer, or raise --problems": "EM 至少需要三个投票不同的 verifier，现在只有 {} 个；请少用 --drop，或调大 --problems",
    "the test set must have both correct and incorrect candidates, got {} class; raise --problems": "测试集里必须既有正确候选，又有错误候选，现在只有 {} 类；请调大 --problems",
    "the fit did not converge in {} iterations": "迭代了 {} 次仍未收敛",
    # Headings, names and joining words
    "Seed {}: {} problems, half dev and half test.": "随机种子 {}：共 {} 道题，开发集和测试集各占一半。",
    "Demo 1: {} weak verifiers, and no labels": "演示 1：弱监督，只靠 {} 个弱 verifier，不用标签",
    "Demo 2: the panel, with {} added": "演示 2：再加入 {}",
    "Demo 2: the same panel as in demo 1": "演示 2：verifier 与演示 1 相同",
    "Demo 3: are the verifiers' errors independent?": "演示 3：各个 verifier 犯的错相互独立吗？",
    "Observations": "观察",
    "Diagnosis": "诊断",
    "self-check": "自查",
    "judge": "评委",
    "copies": "照抄",
    ", ": "、",
    "none": "（无）",
    "{:+.3f} (no margin)": "{:+.3f}（无法估计误差）",
    "Only EM's fit uses the shuffled votes. Everything else uses the original votes.": "只有 EM 拟合时用打乱后的票，其余各处都用原来的票。",
    # Tables
    "true TPR": "真实 TPR",
    "true FPR": "真实 FPR",
    "EM TPR": "EM 估计 TPR",
    "EM FPR": "EM 估计 FPR",
    "Fraction of correct candidates: true {:.2f}, EM {:.2f}.": "正确候选的比例：真实 {:.2f}，EM 估计 {:.2f}。",
    "The filter, |EM TPR - EM FPR| >= {}, keeps {}.": "按 EM 估计的 |TPR - FPR| >= {} 过滤，保留 {}。",
    "selection method": "挑选方法",
    "accuracy": "准确率",
    "coverage (oracle)": "coverage（上限）",
    "majority vote, on answers": "majority vote（看答案）",
    "{} alone": "只用 {}",
    "unweighted vote": "不加权投票",
    "weighted (dev labels)": "加权投票（开发集标签）",
    "Weaver (EM)": "Weaver（EM）",
    "Weaver + filter": "Weaver + 过滤",
    "Accuracy is how often the selection, the best of {}, is correct. On {} problems its margin of error is up to {:.2f} (95%). Two methods get the same problems, so their paired difference has its own margin, often a smaller one.": "准确率指从 {} 个候选里挑一个、恰好挑对的比例。测试集有 {} 道题，抽样误差可达 {:.2f}（95% 置信水平）。两种方法做的是同一批题，二者之差的误差要另算，往往更小。",
    "The fraction of incorrect test candidates that are accepted:": "测试集里的错误候选被误判为正确的比例：",
    "pair": "verifier 组合",
    "by the first": "前者误判",
    "by the second": "后者误判",
    "by both": "同时误判",
    "if independent": "独立时应为",
    # --show
    "Test problem {}: start with {}, then {}.": "第 {} 道测试题：从 {} 开始，依次 {}。",
    "answer": "答案",
    "count": "票数",
    "log-odds": "对数赔率",
    "accept=1": "赞成(1)",
    "reject=0": "反对(0)",
    "Log-odds = prior log-odds ({:+.2f}) + vote weights. Correct answer (*): {}.": "对数赔率等于先验的对数赔率 {:+.2f} 加上各票权重。正确答案（*）是 {}。",
    "Counting": "不加权投票",
    "Weaver": "Weaver ",
    "{} selects #{}, answer {}: {}.": "{}选第 {} 个，答案是 {}，{}。",
    "correct": "选对了",
    "incorrect": "选错了",
    " It is the first of {} that tie.": "有 {} 个并列，取最前面的。",
    # --failures
    "Weaver fails on {} of {} test problems. To see one, replace --failures by --show and its number.": "Weaver 选错了 {} 道测试题（共 {} 道）。想看其中一道，把 --failures 换成 --show 加题号。",
    "With a correct candidate: {}.": "有正确候选却没选中的：{}。",
    "With no correct candidate: {}.": "本来就没有正确候选的：{}。",
    # --seeds
    "seed {} of {}": "第 {} 个种子，共 {} 个",
    "Selection accuracy over {} seeds, with {} test problems each. Unchanged is the panel of demo {}, with a {} generator and the best of {}.": "挑选的准确率，共 {} 个随机种子，每个种子 {} 道测试题。「改动前」指演示 {} 的 verifier，生成模型为 {}，从 {} 个候选里挑一个。",
    "mean": "平均值",
    "unchanged": "改动前",
    "changed": "改动后",
    "difference": "差值",
    "each seed's best verifier": "各种子最好的单个 verifier",
    "rate error": "估计误差",
    "Weaver minus": "Weaver 减去",
    "Differences are paired by seed, with 95% margins of error. The rate error is the mean absolute error of EM's TPRs and FPRs.": "差值按种子配对计算，后面是 95% 的误差范围。估计误差指 EM 估出的 TPR 和 FPR 的平均绝对误差。",
    # Demo 1's observations
    "With no labels, EM's TPRs and FPRs have a mean absolute error of {:.3f}. This is the rate error.": "不用任何标签，EM 估出的 TPR 和 FPR，平均绝对误差为 {:.3f}，简称估计误差。",
    "For {} alone, the rate error is {:.3f}.": "只看 {}，估计误差为 {:.3f}。",
    "For {} the mean TPR - FPR is {:.2f}, and EM estimates {:.2f}.": "{} 的 TPR - FPR 平均为 {:.2f}，EM 估成 {:.2f}。",
    "The three ensembles score {:.3f} to {:.3f}, and the best verifier, {}, {:.3f}. Weaver minus that verifier is {}.": "三种组合投票的准确率在 {:.3f} 到 {:.3f} 之间，最好的单个 verifier 是 {}，准确率为 {:.3f}。Weaver 与它之差是 {}。",
    "Weaver minus the weights from the dev labels is {}.": "Weaver 与用开发集标签加权之差是 {}。",
    "The figures above use binary votes. The raw score of {} alone selects at {:.3f}, and Weaver minus that is {}.": "以上用的都是 0/1 投票。只用 {} 的原始分数来挑，准确率是 {:.3f}，Weaver 与它之差是 {}。",
    "EM estimates TPR < FPR for {}.": "EM 估出 TPR < FPR 的有 {}。",
    "The filter drops {}, which changes Weaver's accuracy by {:+.3f}.": "过滤去掉了 {}，Weaver 准确率的变化为 {:+.3f}。",
    "Votes determine the rates if errors are independent, at least three verifiers are informative, and they beat chance overall. EM takes agreement for accuracy, so it overestimates verifiers whose errors are correlated.": "如果至少三个 verifier 的票有信息量，错误相互独立，总体上又好于随机，单凭投票就能推算出它们的水平。EM 把一致当成准确，所以会高估那些常犯同样错误的 verifier。",
    "Where TPR < FPR, an acceptance is evidence of an incorrect answer. Where the two are close, the votes are nearly random, and the filter drops them.": "TPR < FPR 的 verifier 说「对」，反而是答案有错的证据。两个数很接近的，和随机投票差不多，会被过滤掉。",
    "An ensemble gains where its verifiers correct each other. But a difference within its margin may be noise: check it with --seeds 30.": "各个 verifier 能互相纠错，组合起来才会更好。不过误差范围以内的差别可能只是噪声，可以用 --seeds 30 来检验。",
    # Demo 2's
    "The unweighted vote goes from {:.3f} in demo 1 to {:.3f}.": "不加权投票的准确率在演示 1 里是 {:.3f}，现在是 {:.3f}。",
    "Weights from the dev labels go from {:.3f} to {:.3f}. Weaver goes from {:.3f} to {:.3f}, and inverts the votes of {}.": "用开发集标签加权，原来是 {:.3f}，现在是 {:.3f}。Weaver 原来是 {:.3f}，现在是 {:.3f}，它把 {} 的票反过来算。",
    "Weaver minus the unweighted vote is {}.": "Weaver 与不加权投票之差是 {}。",
    "Weaver is {:.3f} below coverage.": "Weaver 离 coverage 还差 {:.3f}。",
    "With one vote each, a few contrarians can mislead the count. Once its rates are known, a contrarian is more evidence. The paper's main finding is that weights matter when verifiers differ in quality, and that weak supervision can estimate them.": "一人一票时，几个反着来的评委就可能把结果带偏。可只要摸清了水平，反着来的评委也是一份证据。论文的主要发现是：verifier 的水平参差不齐时，加权很重要，而权重可以靠弱监督学出来。",
    "The paper has a gap to coverage too: with Llama 3.3 70B it reports 87.7%, near o3-mini's 86.7%, where coverage is 91.9%.": "论文里同样有差距：Llama 3.3 70B 加上 Weaver 达到 87.7%，与 o3-mini 的 86.7% 相当，而 coverage 是 91.9%。",
    # Demo 3's
    "{} and {} make the same error {:.2f} times as often as independence predicts. The excess is {}.": "{} 和 {} 同时误判的比例，是条件独立时的 {:.2f} 倍。超出的部分是 {}。",
    "{} and {} have no ratio: one accepts no incorrect candidate.": "{} 和 {} 算不出倍数：其中一个从未把错误候选判为正确。",
    "Both self-checks come from the generator, so both tend to accept the incorrect answers that it finds most probable. A judge is simulated from the true label, so its errors are independent, and it is the control.": "两个自查都出自生成答案的模型，它认为概率最高的错误答案，两者往往都会放过。评委的票是根据真实标签模拟出来的，错误彼此独立，所以用作对照。",
    "Weaver assumes independence, so it counts a correlated error twice. Beware of verifiers from one model or one training set: their agreement is no proof.": "Weaver 假设条件独立，所以会把同一个错误当成两份证据。要当心出自同一个模型或同一批训练数据的 verifier：它们意见一致，并不说明答案正确。",
    # The diagnoses
    "{} has the same votes as {}.": "{} 的票和 {} 完全相同。",
    "Label switching: EM has swapped correct and incorrect. Weaver scores {:.3f}, and the same fit swapped back would score {:.3f}. EM starts by trusting every verifier, so it follows the stronger group, even a group of contrarians. Votes cannot show this; a few labels would.": "发生了标签翻转，EM 把对错整个弄反了。Weaver 的准确率是 {:.3f}；同一组参数对错互换，就有 {:.3f}。EM 一开始谁都信，所以哪一派势力大就跟哪一派，哪怕那一派是反着来的。光看投票发现不了，有几个标签就能看出来。",
    "The duplicate votes take Weaver from {:.3f} to {:.3f}. Independent verifiers always agree only if they are always correct, or always incorrect. If EM infers that of a verifier and its duplicate, their vote dominates the others.": "去掉重复的票，Weaver 的准确率是 {:.3f}，现在是 {:.3f}。两个相互独立的 verifier，只有全判对或者全判错，才可能次次一致。EM 一旦这样看待投票相同的双方，它们的票就会压过其余所有的票。",
    "The TPR - FPR of {} is {:.2f}, and EM estimates {:.2f}. Weaver follows it{} on {} of {} problems. That excludes every correct candidate on {} problems where Weaver selected one without the duplicate.": "{} 的 TPR - FPR 其实是 {:.2f}，EM 估成 {:.2f}。Weaver {}按它的票来挑的题有 {} 道（共 {} 道）。其中 {} 道原本选对了，现在正确候选全被它排除。",
    ", inverted,": "反着",
}

if __name__ == "__main__":
    encoding = getattr(sys.stdout, "encoding", None)  # a closed stdout is None
    if encoding and not "中".encode(encoding, "ignore"):
        print("To see Chinese here, set PYTHONIOENCODING=utf-8.", file=sys.stderr)
    TRANSLATIONS.update(CHINESE_MESSAGES)
    try:
        run_cli()
    finally:  # so that a notebook's next script is in English again
        TRANSLATIONS.clear()
