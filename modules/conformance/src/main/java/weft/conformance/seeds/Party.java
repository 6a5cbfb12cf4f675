package weft.conformance.seeds;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import weft.conformance.internal.Bytes;
import weft.conformance.seeds.Conversation.Ending;
import weft.fabric.ByteStream;
import weft.fabric.CompletionKind;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointState;
import weft.fabric.FabricException;

/** One end of a {@link Conversation}. It checks all that it receives against what the other end has been allowed to send. */
final class Party extends ConnectedActor {
    private final Ending ending;
    private final int[] sizes;
    private final long total;
    private final boolean stream;
    private final boolean socketCalls;
    private final boolean waitsForConnection;
    private final int receiveDepth;
    private final Runnable poke;
    private int stepsToAbort;

    private int nextSend;
    private int written;
    private long accepted;
    private boolean outputShut;
    private boolean outputFailed;

    private int receivesPosted;
    private int messagesReceived;
    private long received;
    private boolean sawEnd;
    private boolean inputFailed;
    private boolean readyToClose;

    Party(Job job, Program program, Meeting meeting, Ending ending, int[] sizes) throws FabricException {
        super(job, program, meeting);
        this.ending = ending;
        this.sizes = sizes;
        total = Arrays.stream(sizes).sum();
        stream = meeting.options().kind() == EndpointKind.STREAM;
        socketCalls = stream && dice.oneIn(2);
        waitsForConnection = !dice.oneIn(4);
        receiveDepth = dice.scale(8);
        stepsToAbort = dice.scale(30);
        poke = program::poke;
    }

    private Party peer() {
        return (Party) other();
    }

    @Override
    boolean converse() throws IOException {
        if (waitsForConnection && state() == EndpointState.CONNECTING) {
            return false;
        }
        boolean moved = finish() || (dice.oneIn(2) ? send() || receive() : receive() || send());
        if (moved) {
            stepsToAbort--;
        } else if (socketCalls) {
            int wanted = (inputOver() ? 0 : ByteStream.READABLE) | (maySend() ? ByteStream.WRITABLE : 0);
            if (!endpoint().stream().notifyWhen(wanted, poke)) {
                check(finish() || send() || receive(), "the stream says that it is ready, and is not");
                return true;
            }
        }
        return moved;
    }

    private boolean finish() {
        boolean sent = nextSend == sizes.length || outputFailed;
        boolean heard =
                inputOver() || (received == peer().total && (stream || messagesReceived == peer().sizes.length));
        return switch (ending) {
            case CLOSE_WHEN_SENT -> sent && close();
            case CLOSE_WHEN_RECEIVED -> sent && heard && close();
            case CLOSE_TOGETHER -> sent && heard && closeTogether();
            case CLOSE_AT_END, ANSWER_AT_END -> sent && inputOver() && close();
            case SHUT_AND_READ -> sent && (outputShut ? inputOver() && close() : shutOutput());
            case ABORT -> (sent || stepsToAbort <= 0) && abort();
        };
    }

    private boolean closeTogether() {
        readyToClose = true;
        if (peer().readyToClose && !peer().left && peer().program.machine.alive()) {
            peer().close();
        }
        return (peer().left || inputOver()) && close();
    }

    private boolean shutOutput() {
        note(() -> "shuts its output");
        outputShut = true;
        endpoint().stream().shutdownOutput();
        return true;
    }

    private boolean maySend() {
        return nextSend < sizes.length && !outputFailed && (ending != Ending.ANSWER_AT_END || inputOver());
    }

    private boolean send() {
        if (!maySend()) {
            return false;
        }
        int length = sizes[nextSend] - written;
        MemorySegment source = Bytes.fill(buffer(length), accepted);
        int count = socketCalls ? write(source) : post(source) ? length : -1;
        if (count < 0) {
            return outputFailed;
        }
        note(() -> "sends " + count + " bytes");
        accepted += count;
        written = count == length ? 0 : written + count;
        nextSend += count == length ? 1 : 0;
        return true;
    }

    private int write(MemorySegment source) {
        try {
            int count = endpoint().stream().write(source, 0, (int) source.byteSize());
            source.fill((byte) 0);
            return count == 0 ? -1 : count;
        } catch (FabricException e) {
            onOutputFailed(e);
            return -1;
        }
    }

    private boolean post(MemorySegment source) {
        int length = (int) source.byteSize();
        return post(sends, context -> endpoint().send(source, 0, length, context), (batch, i) -> {
            source.fill((byte) 0);
            if (batch.kind(i) == CompletionKind.FAILED) {
                onOutputFailed(batch.failure(i));
            } else {
                check(batch.kind(i) == CompletionKind.SENT && batch.length(i) == length, "a send completed wrongly");
                check(!outputFailed, "a send succeeded after one had failed");
            }
        });
    }

    private void onOutputFailed(FabricException failure) {
        outputFailed = true;
        excuse(failure);
    }

    private boolean inputOver() {
        return sawEnd || inputFailed;
    }

    private boolean receive() {
        if (inputOver() || receives.size() == receiveDepth) {
            return false;
        }
        int[] coming = peer().sizes;
        int room = stream
                ? dice.size((int) Math.max(peer().total, 1)) + (int) (peer().total / 16)
                : (receivesPosted < coming.length ? coming[receivesPosted] : 0) + dice.scale(8) - 1;
        MemorySegment target = buffer(room);
        if (socketCalls) {
            return read(target);
        }
        boolean posted = post(receives, context -> endpoint().receive(target, 0, room, context), (batch, i) -> {
            switch (batch.kind(i)) {
                case RECEIVED -> onData(target.asSlice(0, batch.length(i)));
                case END -> onEnd();
                case FAILED -> onInputFailed(batch.failure(i));
                default -> check(false, "a receive completed as " + batch.kind(i));
            }
        });
        receivesPosted += posted ? 1 : 0;
        return posted;
    }

    private boolean read(MemorySegment target) {
        try {
            int count = endpoint().stream().read(target, 0, (int) target.byteSize());
            if (count != 0) {
                note(() -> "reads " + (count == ByteStream.END ? "the end" : count + " bytes"));
            }
            if (count == ByteStream.END) {
                onEnd();
            } else if (count > 0) {
                onData(target.asSlice(0, count));
            }
            return count != 0;
        } catch (FabricException e) {
            onInputFailed(e);
            return true;
        }
    }

    private void onData(MemorySegment bytes) {
        check(!inputOver(), "data came after the end or a failure");
        if (stream) {
            check(bytes.byteSize() > 0, "a receive on a stream was empty");
        } else {
            check(messagesReceived < peer().nextSend, "more messages came than were sent");
            check(bytes.byteSize() == peer().sizes[messagesReceived++], "a message has the wrong length");
        }
        Bytes.check(bytes, received);
        received += bytes.byteSize();
        check(received <= peer().accepted, "more came than was sent");
    }

    private boolean hasEverything() {
        return received == peer().accepted && (stream || messagesReceived == peer().nextSend);
    }

    private void onEnd() {
        sawEnd = true;
        check(
                peer().outputShut || (peer().left && peer().ending != Ending.ABORT),
                "a clean end, though the peer gave none");
        check(hasEverything(), "a clean end, though data is missing");
    }

    private void onInputFailed(FabricException failure) {
        excuse(failure);
        inputFailed |= !left;
        checkDelivery();
    }

    @Override
    void onClosed() {
        peer().checkDelivery();
    }

    private void checkDelivery() {
        boolean promised = peer().state() == EndpointState.CLOSED && peer().ending != Ending.ABORT;
        check(!inputFailed || !promised || hasEverything(), "the peer's close succeeded, though data is missing");
    }

    @Override
    public String toString() {
        return name + " (" + state() + ", " + ending + (socketCalls ? ", socket calls" : "") + ", sent " + accepted
                + " of " + total + ", received " + received + (sawEnd ? " and the end" : "") + ", " + pending()
                + " pending)";
    }
}
