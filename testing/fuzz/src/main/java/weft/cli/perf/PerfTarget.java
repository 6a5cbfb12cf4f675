package weft.cli.perf;

import java.io.IOException;
import java.util.List;
import weft.cli.perf.traffic.PerfPlan;
import weft.fabric.EndpointKind;
import weft.fuzz.FuzzTarget;
import weft.fuzz.ScriptedLink;
import weft.tool.text.UsageException;

/** The greeting and the plan that {@code weft perf --listen} hears. */
public final class PerfTarget {
    private PerfTarget() {}

    /** The target. */
    public static FuzzTarget create() {
        return FuzzTarget.codec(
                        "cli.perf-plan",
                        input -> PerfPlan.receive(PerfProtocol.open(new ScriptedLink(input).link())),
                        PerfTarget::encode,
                        List.of(
                                new PerfPlan(
                                        PerfPlan.Test.LATENCY,
                                        EndpointKind.STREAM,
                                        PerfPlan.Op.SEND,
                                        64,
                                        1,
                                        0,
                                        1,
                                        false,
                                        false),
                                new PerfPlan(
                                        PerfPlan.Test.RATE,
                                        EndpointKind.MESSAGE,
                                        PerfPlan.Op.READ,
                                        4096,
                                        8,
                                        9,
                                        32,
                                        false,
                                        true)))
                .refusingWith(IOException.class)
                .refusingWith(UsageException.class);
    }

    private static byte[] encode(PerfPlan plan) throws IOException {
        ScriptedLink script = new ScriptedLink(ScriptedLink.greetingOf(PerfProtocol::open));
        plan.send(PerfProtocol.open(script.link()));
        return script.said();
    }
}
