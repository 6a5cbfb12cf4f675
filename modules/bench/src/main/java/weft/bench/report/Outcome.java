package weft.bench.report;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import java.util.LinkedHashMap;
import java.util.List;

/**
 * The results of one row, complete enough to draw the row without the code that measured it.
 *
 * @param problems why figures are lacking
 */
public record Outcome(
        String row,
        String title,
        Run run,
        List<Ratio> ratios,
        List<Series> series,
        List<Finding> findings,
        List<String> problems) {

    /** The worst verdict over all core distances. */
    public Verdict verdict() {
        List<Verdict> verdicts =
                byDistance().stream().map(Outcome::verdictAtOneDistance).toList();
        return verdicts.contains(Verdict.MISSED)
                ? Verdict.MISSED
                : verdicts.contains(Verdict.UNKNOWN) ? Verdict.UNKNOWN : verdicts.getFirst();
    }

    /** Splits this outcome into one for each core distance at which it was measured. */
    List<Outcome> byDistance() {
        if (ratios.isEmpty()) {
            return List.of(this);
        }
        return ratios.stream().collect(groupingBy(Ratio::showDistance, LinkedHashMap::new, toList())).values().stream()
                .map(part -> new Outcome(row, title, run, part, series, findings, problems))
                .toList();
    }

    private Verdict verdictAtOneDistance() {
        if (!findings.stream().allMatch(Finding::met)) {
            return Verdict.MISSED;
        }
        if (ratios.isEmpty()) {
            return !series.isEmpty() ? Verdict.NO_TARGET : problems.isEmpty() ? Verdict.MET : Verdict.UNKNOWN;
        }
        if (has(Ratio.Role.ALTERNATIVE, Verdict.MET)) {
            return Verdict.MET;
        }
        if (has(Ratio.Role.TARGET, Verdict.MISSED)) {
            return has(Ratio.Role.ALTERNATIVE, Verdict.UNKNOWN) ? Verdict.UNKNOWN : Verdict.MISSED;
        }
        if (has(Ratio.Role.TARGET, Verdict.UNKNOWN)) {
            return Verdict.UNKNOWN;
        }
        return has(Ratio.Role.TARGET, Verdict.MET) ? Verdict.MET : Verdict.NO_TARGET;
    }

    private boolean has(Ratio.Role role, Verdict verdict) {
        return ratios.stream().anyMatch(ratio -> ratio.role() == role && ratio.verdict() == verdict);
    }
}
