package weft.conformance.seeds;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.jspecify.annotations.Nullable;
import weft.conformance.internal.Bytes;
import weft.device.Access;
import weft.device.sim.Personality;
import weft.fabric.Capability;
import weft.fabric.CompletionKind;
import weft.fabric.Completions;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointState;
import weft.fabric.FabricException;
import weft.fabric.Region;
import weft.fabric.RemoteRegion;

/** One actor writes to, reads and updates the other's region, and compares what it finds with a model. */
final class RemoteSession extends Job {
    private final int size;
    private final Region region;
    private final MemorySegment model;
    private @Nullable RemoteRegion exposed;

    RemoteSession(WorkloadRun run, String name) throws FabricException {
        super(run, name);
        ConnectedActor.Meeting meeting = ConnectedActor.Meeting.arrange(run, EndpointKind.MESSAGE);
        boolean serverIsTarget = run.dice.oneIn(2);
        Program target = serverIsTarget ? run.server : run.client;
        size = Long.BYTES * run.dice.size(4096);
        boolean atomics = run.provider.capabilities().contains(Capability.ATOMICS)
                && target.machine.personality() != Personality.IWARP;
        region = atomics
                ? target.fabric.allocate(size, Access.values())
                : target.fabric.allocate(size, Access.REMOTE_READ, Access.REMOTE_WRITE);
        model = Bytes.zeros(size);
        new Target(target, meeting);
        new Initiator(serverIsTarget ? run.client : run.server, meeting, atomics);
    }

    /** Exposes its region, and then only waits for the end. */
    private final class Target extends ConnectedActor {
        private boolean over;

        Target(Program program, Meeting meeting) throws FabricException {
            super(RemoteSession.this, program, meeting);
        }

        @Override
        boolean converse() {
            if (over) {
                return close();
            }
            if (exposed != null || state() == EndpointState.CONNECTING) {
                return false;
            }
            try {
                exposed = endpoint().remote().expose(region);
            } catch (FabricException e) {
                excuse(e);
                return close();
            }
            other().program.poke();
            return post(receives, context -> endpoint().receive(Bytes.zeros(1), 0, 1, context), this::onEnd);
        }

        private void onEnd(Completions batch, int i) {
            over = true;
            if (batch.kind(i) == CompletionKind.FAILED) {
                excuse(batch.failure(i));
            } else {
                check(batch.kind(i) == CompletionKind.END && other().left, "a receive completed as " + batch.kind(i));
                check(region.segment().mismatch(model) < 0, "a clean end, though the region differs from its model");
            }
        }

        @Override
        public String toString() {
            return name + " (" + state() + ", the target)";
        }
    }

    private final class Initiator extends ConnectedActor {
        private final boolean atomics;
        private int remaining = dice.scale(40);
        private int readsPending;
        private boolean failed;

        Initiator(Program program, Meeting meeting, boolean atomics) throws FabricException {
            super(RemoteSession.this, program, meeting);
            this.atomics = atomics;
        }

        @Override
        boolean converse() {
            RemoteRegion remote = exposed;
            if (remaining == 0 || failed || other().left || state() == EndpointState.FAILED) {
                return close();
            }
            if (remote == null) {
                return other().finished() && close();
            }
            int length = dice.size(size);
            int at = dice.random().nextInt(size - length + 1);
            boolean posted;
            if (dice.oneIn(3)) {
                posted = read(remote, at, length);
            } else if (readsPending > 0) {
                return false; // On hardware a write may overtake the answer to an earlier read.
            } else {
                posted = (atomics && dice.oneIn(3)) ? add(remote, at & -Long.BYTES) : write(remote, at, length);
            }
            remaining -= posted ? 1 : 0;
            return posted;
        }

        private boolean write(RemoteRegion remote, int at, int length) {
            MemorySegment source = Bytes.fill(buffer(length), remaining);
            boolean posted = post(
                    sends, context -> endpoint().remote().write(source, 0, length, remote, at, context), (batch, i) -> {
                        succeeded(batch, i, CompletionKind.WRITTEN);
                        source.fill((byte) 0);
                    });
            if (posted) {
                note(() -> "writes " + length + " bytes at " + at);
                model.asSlice(at).copyFrom(source);
            }
            return posted;
        }

        private boolean read(RemoteRegion remote, int at, int length) {
            MemorySegment target = buffer(length);
            boolean posted = post(
                    sends, context -> endpoint().remote().read(target, 0, length, remote, at, context), (batch, i) -> {
                        readsPending--;
                        if (succeeded(batch, i, CompletionKind.READ)) {
                            check(target.mismatch(model.asSlice(at, length)) < 0, "a read found the wrong bytes");
                        }
                    });
            if (posted) {
                note(() -> "reads " + length + " bytes at " + at);
                readsPending++;
            }
            return posted;
        }

        private boolean add(RemoteRegion remote, int at) {
            long old = model.get(ValueLayout.JAVA_LONG_UNALIGNED, at);
            long addend = dice.random().nextLong();
            boolean posted =
                    post(sends, context -> endpoint().remote().fetchAdd(remote, at, addend, context), (batch, i) -> {
                        if (succeeded(batch, i, CompletionKind.ATOMIC)) {
                            check(batch.value(i) == old, "an addition found the wrong word");
                        }
                    });
            if (posted) {
                note(() -> "adds at " + at);
                model.set(ValueLayout.JAVA_LONG_UNALIGNED, at, old + addend);
            }
            return posted;
        }

        private boolean succeeded(Completions batch, int i, CompletionKind expected) {
            if (batch.kind(i) == CompletionKind.FAILED) {
                failed = true;
                excuse(batch.failure(i));
                return false;
            }
            check(batch.kind(i) == expected && !failed, "an operation completed as " + batch.kind(i));
            return true;
        }

        @Override
        public String toString() {
            return name + " (" + state() + ", " + remaining + " to post, " + pending() + " pending)";
        }
    }
}
