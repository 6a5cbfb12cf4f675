package weft.conformance.device;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import weft.conformance.internal.Examples;
import weft.device.Feature;
import weft.device.Limits;
import weft.device.MemoryRegion;
import weft.device.Post;

/** A list of operations, run on a real queue pair and on a model of the peer's memory. */
record Script(boolean byAddress, Home memory, List<Step> steps) {
    private static final int SPAN = 1 << 17;

    /** Where the peer's memory comes from. */
    enum Home {
        ALLOCATED,
        ALLOCATED_FOR_PEER,
        REGISTERED
    }

    enum Verb {
        SEND,
        WRITE,
        READ,
        FETCH_ADD,
        SWAP,
        FAILING_SWAP
    }

    record Step(Verb verb, int length, int offset, int flags, boolean flush) {
        boolean has(int flag) {
            return (flags & flag) != 0;
        }

        boolean fetches() {
            return verb != Verb.SEND && verb != Verb.WRITE;
        }

        boolean usesReceive() {
            return verb == Verb.SEND || has(Post.IMMEDIATE);
        }
    }

    static Arbitrary<Script> scripts(Limits limits) {
        List<Verb> verbs = limits.atomics() ? List.of(Verb.values()) : List.of(Verb.SEND, Verb.WRITE, Verb.READ);
        int allowed = Post.SIGNALLED | Post.INLINE | (limits.immediateData() ? Post.IMMEDIATE : 0);
        Arbitrary<Step> steps = Combinators.combine(
                        Arbitraries.oneOf(Arbitraries.of(Verb.SEND, Verb.WRITE), Arbitraries.of(verbs)),
                        Examples.sizes(0, SPAN / 2),
                        Examples.sizes(0, SPAN / 2),
                        Arbitraries.of(0, 1, 2, 3, 4, 5, 6, 7),
                        Arbitraries.of(true, false))
                .as((verb, length, offset, flags, flush) -> switch (verb) {
                    case SEND, WRITE -> new Step(verb, length, offset, flags & allowed, flush);
                    case READ -> new Step(verb, length, offset, flags & Post.SIGNALLED, flush);
                    default -> new Step(verb, Long.BYTES, offset & -Long.BYTES, flags & Post.SIGNALLED, flush);
                });
        return Combinators.combine(
                        Arbitraries.of(false, true),
                        Arbitraries.of(Home.class),
                        steps.list().ofMinSize(1).ofMaxSize(4 * DeviceRig.DEPTH))
                .as(Script::new);
    }

    void run(DeviceRig rig) throws IOException {
        TestPair near = rig.client.port();
        TestPair far = rig.server.port();
        List<MemoryRegion> remote = new ArrayList<>();
        far.preparation = port -> remote.add(
                switch (memory) {
                    case ALLOCATED -> rig.server.allocate(SPAN);
                    case ALLOCATED_FOR_PEER -> rig.server.ownLast(port.pair().allocateForPeer(SPAN, Side.ALL_RIGHTS));
                    case REGISTERED -> rig.server.register(SPAN, Side.ALL_RIGHTS);
                });
        DeviceRig.Link link = byAddress && rig.offers(Feature.EXCHANGED_ADDRESSES)
                ? rig.connectByAddress(near, far, DeviceRig.PATH)
                : rig.connect(near, far, DeviceRig.PATH);
        new ScriptRun(link, remote.getFirst(), steps).run();
    }
}
