package weft.sockets.nio;

import java.nio.channels.SelectableChannel;
import org.jspecify.annotations.Nullable;

/** What a selector needs of a Weft channel, which may have a part in the kernel, a part on a fabric, or both. */
interface Selectable {
    /** The part for the platform's selector to watch, once there is one. */
    @Nullable
    SelectableChannel kernelPart();

    /** Whether that part is all there is, from now on. */
    boolean isKernelOnly();

    /** Which of these operations are ready, the kernel's part aside. */
    int readyOps(int interest);

    /** Arranges for an action to run once when any answer above may have changed. False if an operation is ready. */
    boolean notifyWhen(int interest, Runnable action);

    /** Takes that back. */
    void forget(Runnable action);
}
