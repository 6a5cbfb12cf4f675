package weft.cli.perf;

import java.io.IOException;
import java.util.List;
import weft.cli.common.UsageException;
import weft.fabric.EndpointKind;
import weft.fuzz.FuzzTarget;
import weft.fuzz.ScriptedLink;

/** The greeting and the plan that {@code weft perf --listen} hears. */
public final class PerfTarget {
    private PerfTarget() {}

    /** The target. */
    public static FuzzTarget create() {
        return FuzzTarget.codec(
                        "cli.perf-plan",
                        input -> Plan.hear(PerfProtocol.open(new ScriptedLink(input).link())),
                        PerfTarget::encode,
                        List.of(
                                new Plan(Plan.Test.LATENCY, EndpointKind.STREAM, Plan.Op.SEND, 64, 1, 0, 1, false),
                                new Plan(Plan.Test.RATE, EndpointKind.MESSAGE, Plan.Op.READ, 4096, 8, 9, 32, true)))
                .refusingWith(IOException.class)
                .refusingWith(UsageException.class);
    }

    private static byte[] encode(Plan plan) throws IOException {
        ScriptedLink script = new ScriptedLink(ScriptedLink.greetingOf(PerfProtocol::open));
        plan.tell(PerfProtocol.open(script.link()));
        return script.said();
    }
}
