package weft.conformance.device;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import weft.conformance.device.Script.Step;
import weft.conformance.internal.Bytes;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.ReliablePair;

/** Posts a script's steps in batches that fill the queues, and compares every effect with a model. */
final class ScriptRun {
    private static final long LAST = -1;

    private final TestPair near;
    private final TestPair far;
    private final MemoryRegion remote;
    private final List<Step> steps;
    private final MemorySegment model;
    private final MemoryRegion local;
    private final MemoryRegion inbox;
    private final List<Runnable> checks = new ArrayList<>();
    private long used;

    ScriptRun(DeviceRig.Link link, MemoryRegion remote, List<Step> steps) throws IOException {
        long room = steps.stream()
                .mapToLong(step -> step.length() + 2L * Long.BYTES)
                .sum();
        this.near = link.near();
        this.far = link.far();
        this.remote = remote;
        this.steps = steps;
        model = Bytes.of((int) remote.segment().byteSize(), 99);
        remote.segment().copyFrom(model);
        local = near.side.allocate(room);
        inbox = far.side.allocate(room);
    }

    void run() throws IOException {
        int posted = 0;
        for (int id = 0; id < steps.size(); id++) {
            Step step = steps.get(id);
            if (posted == DeviceRig.DEPTH - 1) {
                finishBatch();
                posted = 0;
            }
            post(id, step);
            posted++;
        }
        finishBatch();
        ConnectionContract.exchange(near, far);
        Bytes.checkEqual(remote.segment(), model, "first wrong byte of the peer's memory");
    }

    private void finishBatch() {
        near.flush(near.nudge(LAST, Post.SIGNALLED));
        near.side.rig.await(
                "the end of a batch",
                () -> near.sends.stream()
                        .anyMatch(done -> done.equals(new Done.Sent(LAST)) || done instanceof Done.Failed));
        checks.forEach(Runnable::run);
        checks.clear();
        near.expectSent(LAST);
    }

    private void post(int id, Step step) {
        long at = used;
        used += (step.length() + Long.BYTES) & -Long.BYTES;
        MemorySegment buffer = local.segment().asSlice(at, step.length());
        MemorySegment modelled = model.asSlice(step.offset(), step.length());
        if (step.has(Post.SIGNALLED)) {
            checks.add(() -> near.expectSent(id));
        }
        if (step.usesReceive()) {
            expectArrival(id, step, at);
        }
        if (step.fetches()) {
            MemorySegment expected = Bytes.zeros(step.length()).copyFrom(modelled);
            checks.add(() -> Bytes.checkEqual(buffer, expected, "first wrong byte fetched by step " + id));

        } else {
            Bytes.fill(buffer, id);
        }
        boolean taken = attempt(id, step, at, step.flags(), modelled);
        if (!taken && step.has(Post.INLINE) && step.length() > near.pair().inlineLimit()) {
            taken = attempt(id, step, at, step.flags() & ~Post.INLINE, modelled);
        } else if (step.has(Post.INLINE)) {
            buffer.fill((byte) 0);
        }
        assertThat(taken).as("step %d was taken", id).isTrue();
        if (step.flush()) {
            near.pair().flush();
        }
    }

    private void expectArrival(int id, Step step, long at) {
        boolean written = step.verb() == Script.Verb.WRITE;
        MemorySegment target = inbox.segment().asSlice(at, step.length() + 1L);
        far.receive(id, inbox, at, step.length() + id % 2);
        checks.add(() -> {
            assertThat(far.nextReceive())
                    .isEqualTo(
                            step.has(Post.IMMEDIATE)
                                    ? new Done.Immediate(id, step.length(), immediate(id), written)
                                    : new Done.Received(id, step.length()));
            int filled = written ? 0 : step.length();
            Bytes.check(target.asSlice(0, filled), id);
            Bytes.checkUntouched(target.asSlice(filled));
        });
    }

    private boolean attempt(int id, Step step, long at, int flags, MemorySegment modelled) {
        ReliablePair pair = near.pair();
        MemorySegment memory = local.segment();
        int key = local.localKey();
        long address = remote.address() + step.offset();
        int remoteKey = remote.remoteKey();
        return switch (step.verb()) {
            case SEND -> pair.send(id, memory, at, step.length(), key, flags, immediate(id));
            case READ -> pair.read(id, memory, at, step.length(), key, address, remoteKey, flags);
            case WRITE -> {
                Bytes.fill(modelled, id);
                yield pair.write(id, memory, at, step.length(), key, address, remoteKey, flags, immediate(id));
            }
            case FETCH_ADD -> {
                swap(modelled, word(modelled) + immediate(id));
                yield pair.fetchAdd(id, memory, at, key, address, remoteKey, immediate(id), flags);
            }
            case SWAP -> pair.compareAndSwap(id, memory, at, key, address, remoteKey, swap(modelled, ~id), ~id, flags);
            case FAILING_SWAP ->
                pair.compareAndSwap(id, memory, at, key, address, remoteKey, ~word(modelled), id, flags);
        };
    }

    private static long word(MemorySegment modelled) {
        return modelled.get(ValueLayout.JAVA_LONG_UNALIGNED, 0);
    }

    private static long swap(MemorySegment modelled, long replacement) {
        long old = word(modelled);
        modelled.set(ValueLayout.JAVA_LONG_UNALIGNED, 0, replacement);
        return old;
    }

    private static int immediate(int id) {
        return (id + 1) * 0x9e3779b9;
    }
}
