package weft.soak;

import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.soak.control.ConversationOutcome;
import weft.soak.control.ConversationOutcome.Ending;
import weft.soak.control.SoakViolation;
import weft.soak.control.WorkerRole;
import weft.soak.worker.FabricDriver;
import weft.tool.text.TextTable;
import weft.tool.text.Units;

/** Counts how conversations end, and allows a failure only where the round's fault explains it. */
final class FailureChecker {
    /** A pause this long may rightly make Weft's own time-outs end connections. */
    static final Duration STALL = Duration.ofSeconds(4);

    private static final int STANDING =
            WorkerRole.PEERS.size() * (WorkerRole.PEERS.size() - 1) * FabricDriver.KINDS.size();

    private final Map<String, Tally> tallies = new LinkedHashMap<>();
    private final Set<String> felt = new HashSet<>();
    private final Set<String> spared = new HashSet<>();
    private final List<ConversationOutcome> unexplained = new ArrayList<>();
    private int round;
    private @Nullable InjectedFault fault;
    private WorkerRole victim = WorkerRole.MORTAL;
    private @Nullable WorkerRole threw;
    private boolean stalled;
    private Duration lag = Duration.ZERO;
    private int stalls;

    private static final class Tally {
        final long[] byFault = new long[InjectedFault.values().length];
        long whole;
        long cut;
        long bytes;
        long excused;
        int flowing;
        String lastFailure = "";
    }

    FailureChecker(List<String> pairs) {
        pairs.forEach(pair -> tallies.put(pair, new Tally()));
    }

    /** Returns the new round's number. */
    int beginRound() {
        fault = null;
        stalled = false;
        lag = Duration.ZERO;
        tallies.values().forEach(tally -> {
            tally.flowing = 0;
            tally.lastFailure = "";
        });
        return ++round;
    }

    void beginFault(InjectedFault newFault, WorkerRole newVictim) {
        checkFailures();
        fault = newFault;
        victim = newVictim;
        felt.clear();
    }

    void forgetProgress() {
        spared.clear();
    }

    void onFlowing(String pair) {
        tally(pair).flowing++;
    }

    void onStackTrace(WorkerRole role) {
        threw = role;
    }

    void onEnded(ConversationOutcome outcome) {
        Tally tally = tally(outcome.pair());
        tally.bytes += outcome.bytes();
        tally.whole += outcome.ending() == Ending.WHOLE ? 1 : 0;
        tally.cut += outcome.ending() == Ending.CUT_ON_PURPOSE ? 1 : 0;
        if (outcome.round() != round || outcome.ending() == Ending.CUT_ON_PURPOSE) {
            return; // A call of an earlier round can arrive late, but its caller has already reported it.
        }
        boolean failed = outcome.ending() == Ending.FAILED;
        boolean exposed = fault != null && outcome.dependsOn(victim);
        // A stop counts as felt when a conversation survives it; any other fault, when one fails.
        if (fault != null && exposed && failed != (fault == InjectedFault.STOP)) {
            tally.byFault[fault.ordinal()]++;
            felt.add(outcome.pair());
        } else if (failed) {
            unexplained.add(outcome);
            tally.lastFailure = ", and " + outcome.own().label() + " last saw " + outcome.cause();
        } else if (!exposed) {
            spared.add(outcome.pair());
        }
    }

    /** Notes by how much a tick was late. */
    void onLag(Duration more) {
        lag = lag.plus(more);
    }

    /** Records how long a tick or a stop took, and only then checks failures, since a stall may explain them. */
    void onTick(Duration took) {
        if (took.compareTo(STALL) >= 0 && !stalled) {
            stalled = true;
            stalls += round > 0 ? 1 : 0;
        }
        checkFailures();
    }

    private void checkFailures() {
        if (threw != null) {
            throw new SoakViolation("logged exception: in " + threw.label());
        }
        for (ConversationOutcome outcome : unexplained) {
            // A set-up takes many round trips, so short pauses can add up to its time-out.
            if (!stalled && (outcome.bytes() > 0 || lag.compareTo(STALL) < 0)) {
                throw new SoakViolation("needless failure: on " + outcome.pair() + ", "
                        + outcome.own().label() + " lost " + outcome.other().label() + ": " + outcome.cause());
            }
            tally(outcome.pair()).excused++;
        }
        unexplained.clear();
    }

    /** The pairs on which some peer cannot yet talk to some other. */
    List<String> notFlowing() {
        return tallies.keySet().stream()
                .filter(pair -> tally(pair).flowing < STANDING)
                .map(pair -> pair + " has " + tally(pair).flowing + " of " + STANDING + " connections"
                        + tally(pair).lastFailure)
                .toList();
    }

    /** The pairs that the fault should affect and has not yet. */
    List<String> untouched() {
        return tallies.keySet().stream()
                .filter(pair -> !felt.contains(pair) && (!victim.isDaemon() || WorkerRole.needsDaemon(pair)))
                .toList();
    }

    /** The pairs on which no conversation that avoids the victim has finished since {@link #forgetProgress}. */
    List<String> heldUp() {
        return tallies.keySet().stream()
                .filter(pair ->
                        !spared.contains(pair) && !(victim == WorkerRole.DAEMON && WorkerRole.needsDaemon(pair)))
                .toList();
    }

    void print(PrintStream out) {
        var table = new TextTable(
                "pair", "checked", "whole", "aborted", "killed", "stopped", "no descriptors", "no memory", "excused");
        tallies.forEach((pair, tally) -> table.add(
                pair,
                Units.roundSize(tally.bytes),
                tally.whole,
                tally.cut,
                tally.byFault[InjectedFault.KILL.ordinal()],
                tally.byFault[InjectedFault.STOP.ordinal()],
                tally.byFault[InjectedFault.NO_DESCRIPTORS.ordinal()],
                tally.byFault[InjectedFault.NO_MEMORY.ordinal()],
                tally.excused));
        table.print(out);
        out.println(round + " rounds, " + stalls + " of them with a pause of " + STALL.toSeconds() + " s or more");
    }

    private Tally tally(String pair) {
        return Objects.requireNonNull(tallies.get(pair));
    }
}
