package weft.rpc;

import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import weft.rpc.transport.LoopFuture;
import weft.rpc.transport.LoopOwner;

/** A call's future. Whoever completes it first gives the call up, so it is never done while its buffers are in use. */
final class CallFuture<T> extends LoopFuture<T> implements Runnable {
    private final RpcClient client;
    private final ClientCall call;
    private final Function<ClientCall, T> result;
    private volatile boolean givenUp;

    private CallFuture(RpcClient client, ClientCall call, Function<ClientCall, T> result) {
        super(client.loop());
        this.client = client;
        this.call = call;
        this.result = result;
    }

    static <T> CallFuture<T> start(RpcClient client, ClientCall call, Function<ClientCall, T> result) {
        var future = new CallFuture<>(client, call, result);
        call.callback = future;
        client.start(call);
        return future;
    }

    /** The call is done. A refusal comes here on the caller's thread, before any action can depend on it. */
    @Override
    public void run() {
        if (givenUp) {
            return; // The thread that gave up settles this future, so that it never waits for another's actions.
        }
        LoopOwner owner = client.loop().owner;
        if (!owner.isCurrentThread()) {
            settle();
            return;
        }
        owner.suspend(new LoopOwner.Suspension());
        try {
            settle();
        } finally {
            var _ = owner.resume();
        }
    }

    private void settle() {
        RpcException failure = call.failure;
        if (failure == null) {
            super.complete(result.apply(call));
        } else if (!givenUp || failure.kind() != RpcException.Kind.CANCELLED) {
            super.completeExceptionally(failure);
        }
    }

    /** The {@link CancellationException}'s cause is the {@link RpcException} that says whether the call may have run. */
    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        giveUp();
        if (!isDone()) {
            super.completeExceptionally(new CancellationException("the call was cancelled").initCause(call.failure));
        }
        return isCancelled();
    }

    @Override
    public boolean complete(T value) {
        giveUp();
        return super.complete(value);
    }

    @Override
    public boolean completeExceptionally(Throwable failure) {
        Objects.requireNonNull(failure);
        giveUp();
        return super.completeExceptionally(failure);
    }

    private void giveUp() {
        if (!isDone()) {
            givenUp = true;
            client.cancel(call, "the call was cancelled");
            settle();
        }
    }
}
