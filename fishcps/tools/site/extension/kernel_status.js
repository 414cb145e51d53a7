// Notifications that Python is loading, has been busy for a long time, or has crashed.
import { Notification } from "./libraries.js";
import { formatMessage, showNotification } from "./notifications.js";

const RESTART_OFFER_DELAY_MS = 20_000;

export class KernelStatusNotifier {
  #app;
  #crashNotification = null;

  constructor(app) {
    this.#app = app;
    // The kernel cannot be interrupted, so the Interrupt command offers a restart.
    app.commands.commandExecuted.connect((_, { id }) => {
      if (id === "notebook:interrupt-kernel") this.#restartKernel();
    });
  }

  showCrash() {
    this.#crashNotification ??= this.#offerRestart("error", "kernelCrashed");
  }

  /** Follow the status of the kernel of the notebook in `panel`. */
  addPanel(panel) {
    let loadingNotification, busyNotification, busyTimer;
    const dismissAll = () => {
      const ids = [loadingNotification, busyNotification, this.#crashNotification];
      ids.filter(Boolean).forEach((id) => Notification.dismiss(id));
      clearTimeout(busyTimer);
      loadingNotification = busyNotification = busyTimer = this.#crashNotification = null;
    };
    const showLoading = () => {
      if (loadingNotification) return;
      dismissAll();
      loadingNotification = showNotification("in-progress", formatMessage("kernelLoading"));
    };
    const showBusy = () => (busyNotification = this.#offerRestart("warning", "kernelBusy", panel));

    showLoading();
    panel.disposed.connect(dismissAll);
    panel.sessionContext.statusChanged.connect((_, status) => {
      if (status === "idle" || status === "dead") dismissAll();
      else if (status === "busy") busyTimer ??= setTimeout(showBusy, RESTART_OFFER_DELAY_MS);
      else showLoading();
    });
  }

  #offerRestart(type, messageId, panel) {
    const action = { label: formatMessage("restartButton"), callback: () => this.#restartKernel(panel) };
    return showNotification(type, formatMessage(messageId), action);
  }

  /** Restart the kernel of `panel`, or of the current notebook, after JupyterLab's confirmation. */
  #restartKernel(panel) {
    if (panel) this.#app.shell.activateById(panel.id);
    this.#app.commands.execute("notebook:restart-kernel");
  }
}
