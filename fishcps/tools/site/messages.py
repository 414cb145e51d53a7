"""The text that the site's extension shows to a learner, by message id."""

from fishcps.support.translation import mark_message

# For `formatMessage` in extension/notifications.js, which fills in the {fields}.
EXTENSION_MESSAGES = {
    "menuTitle": mark_message("Your work"),
    "menuStorageNote": mark_message("Saved automatically, in this browser only"),
    "menuDownload": mark_message("Download all my work"),
    "menuRestore": mark_message("Bring back downloaded work…"),
    "menuUpdate": mark_message("Update this lesson, and keep my work"),
    "menuReset": mark_message("Start this lesson afresh…"),
    "menuHome": mark_message("Go to the list of lessons"),
    "commandFailed": mark_message("The command failed"),
    "firstSave": mark_message(
        "Your work is saved automatically, in this browser only. For a copy, see “Your work”."
    ),
    "saveFailed": mark_message("{path} could not be saved. Download your work now. ({error})"),
    "unsavedChanges": mark_message("{path} has changes that could not be saved."),
    "editConflict": mark_message(
        "{path} was changed in two places at the same time. Both versions are kept. "
        "The other version is {archivePath}."
    ),
    "fileArchived": mark_message("A copy of {path} is kept as {archivePath}."),
    "openCopy": mark_message("Open that copy"),
    "nothingSaved": mark_message("You have no saved work yet."),
    "restoreFailed": mark_message("Nothing was brought back"),
    "invalidUpload": mark_message("{name} is not a notebook, or a zip of notebooks."),
    "restoredCount": mark_message("Files brought back: {count}."),
    "restoredAs": mark_message("{name} is now {path}."),
    "replacedFilesArchived": mark_message("What they replaced is in the folder “{directory}”."),
    "resetTitle": mark_message("Start this lesson afresh?"),
    "resetBody": mark_message(
        "You get a clean copy of {path}. Your copy moves to the folder “{directory}”."
    ),
    "resetButton": mark_message("Start afresh"),
    "lessonRevised": mark_message(
        "This lesson has been revised since you began it. You can update it and keep your work."
    ),
    "updateButton": mark_message("Update"),
    "updateInProgress": mark_message("{path} is being updated."),
    "updateNotNeeded": mark_message("{path} is up to date."),
    "updateInterrupted": mark_message("{path} was edited during the update. Update it again."),
    "updateDone": mark_message("{path} was updated"),
    "kernelLoading": mark_message("Python is loading. You can continue to read."),
    "kernelBusy": mark_message(
        "A cell is still running. To stop it, restart Python. Your work is safe."
    ),
    "kernelCrashed": mark_message("Python has stopped. Your work is safe."),
    "restartButton": mark_message("Restart Python"),
    "storageUnavailable": mark_message("Python could not use this browser's storage. ({error})"),
}
