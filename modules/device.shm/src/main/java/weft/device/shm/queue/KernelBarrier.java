package weft.device.shm.queue;

import weft.device.ProcessBarrier;
import weft.linux.Membarrier;

/** The kernel's {@code membarrier}. Where the kernel or a sandbox refuses that call, the barrier never becomes ready. */
public enum KernelBarrier implements ProcessBarrier {
    INSTANCE;

    @Override
    public boolean isReady() {
        return Membarrier.isRegistered();
    }

    @Override
    public void run() {
        Membarrier.fenceProcess();
    }
}
