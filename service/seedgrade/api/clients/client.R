# The seedgrade client for R. It needs the packages jsonlite and curl.
#
#   source("SERVER_ADDRESS/client.R")
#   check("hw1", d = mse, g = table(best))    # practice: nothing is stored
#   submit("hw1", d = mse, g = table(best))   # for a grade, with the token in SEEDGRADE_TOKEN
#   submit("hw1", d = mse, seeds = c(train = 7, test = 8, replication = 9))   # if you choose them
#   submit("hw1", b_plot = my_ggplot, c_plot = recordPlot(), a_code = f, h_code = "simulate.R")
#
# Both print the feedback and return the report invisibly. Nothing else is defined, and R's
# random stream is left where it was.

check <- local(envir = new.env(parent = baseenv()), {
  server <- "SERVER_ADDRESS"
  retry_delays <- c(0.5, 1, 2, 4, 8)
  unconfirmed_message <- "\nNo submission was confirmed. Run it again: a repeated answer costs no attempt."

  raise_error <- function(...) stop(paste0(...), call. = FALSE)

  for (package in c("jsonlite", "curl")) {
    if (!requireNamespace(package, quietly = TRUE)) {
      raise_error("seedgrade needs two packages. Run install.packages(c(\"jsonlite\", \"curl\")).")
    }
  }

  # R values as JSON. toJSON alone would round to four decimals and drop a vector's names.

  encode_strings <- function(x) {
    vapply(enc2utf8(x), function(text) as.character(jsonlite::toJSON(jsonlite::unbox(text))), "")
  }

  encode_cells <- function(x) {
    if (!is.numeric(x)) return(encode_strings(ifelse(is.na(x), "NA", as.character(x))))
    x <- as.double(x)
    # The digits that were typed, where they identify the number; else all of them.
    cells <- sprintf("%.15g", x)
    finite <- is.finite(x)
    longer <- which(finite)[as.double(cells[finite]) != x[finite]]
    cells[longer] <- sprintf("%.17g", x[longer])
    cells[!finite] <- encode_strings(cells[!finite])
    cells
  }

  join_items <- function(items, labels = NULL) {
    if (length(items) == 0 || is.null(labels) || all(labels %in% "")) {
      return(paste0("[", paste(items, collapse = ","), "]"))
    }
    labels <- make.unique(ifelse(is.na(labels), "NA", labels))
    paste0("{", paste0(encode_strings(labels), ":", items, collapse = ","), "}")
  }

  encode_frame <- function(x) {
    columns <- as.list(x)
    # Row numbers are dropped, but row names may be the labels.
    if (is.character(attr(x, "row.names"))) columns <- c(list(`_row` = rownames(x)), columns)
    cell <- function(column, i) {
      if (length(dim(column)) == 2) to_json(column[i, ]) else to_json(column[[i]])
    }
    row <- function(i) join_items(vapply(columns, cell, "", i), names(columns))
    join_items(vapply(seq_len(nrow(x)), row, ""))
  }

  encode_matrix <- function(x) {
    row <- function(i) join_items(vapply(x[i, ], to_json, ""), colnames(x))
    join_items(vapply(seq_len(nrow(x)), row, ""), rownames(x))
  }

  to_json <- function(x) {
    if (is.null(x)) return("null")
    if (is.data.frame(x)) return(encode_frame(x))
    plain_list <- is.list(x) && (!is.object(x) || inherits(x, c("by", "AsIs", "vctrs_list_of")))
    if (!is.atomic(x) && !plain_list) {
      raise_error("it is a ", class(x)[[1]], ", not numbers, text, a table or a data frame.")
    }
    if (length(dim(x)) > 2) raise_error("it has more than two dimensions.")
    if (length(dim(x)) == 2) return(encode_matrix(x))
    if (is.list(x)) return(join_items(vapply(x, to_json, ""), names(x)))
    cells <- encode_cells(x)
    if (length(x) == 1 && is.null(names(x))) cells[[1]] else join_items(cells, names(x))
  }

  # Plots and files are uploaded first, and the answer refers to them.

  is_plot <- function(x) inherits(x, c("ggplot", "trellis", "recordedplot"))

  is_upload <- function(x) {
    if (is_plot(x) || is.function(x)) return(TRUE)
    if (length(x) == 0) return(FALSE)
    if (is.character(x)) {
      is_file_name <- grepl("[.][A-Za-z][A-Za-z0-9]*$", x, useBytes = TRUE) & nchar(x, "bytes") < 1000
      return(all(is_file_name) && all(utils::file_test("-f", x)))
    }
    is.list(x) && !is.object(x) && all(vapply(x, is_upload, TRUE))
  }

  create_temporary_path <- function(name) {
    dir.create(directory <- tempfile("upload"))
    file.path(directory, name)
  }

  save_function <- function(x, part) {
    path <- create_temporary_path(paste0(part, ".R"))
    writeLines(enc2utf8(deparse(x, control = "useSource")), path, useBytes = TRUE)
    path
  }

  save_plot <- function(plot, part) {
    path <- create_temporary_path(paste0(part, ".png"))
    # Drawing can use the random stream, as jitter does.
    seed <- globalenv()$.Random.seed
    previous_device <- grDevices::dev.cur()
    grDevices::png(path, width = 1050, height = 750, res = 150)
    on.exit({
      grDevices::dev.off()
      if (previous_device > 1) grDevices::dev.set(previous_device)
      if (!is.null(seed)) assign(".Random.seed", seed, envir = globalenv())
    })
    print(plot)
    path
  }

  list_upload_paths <- function(x, part) {
    if (is_plot(x)) return(save_plot(x, part))
    if (is.function(x)) return(save_function(x, part))
    if (is.character(x)) path.expand(x) else unlist(lapply(x, list_upload_paths, part))
  }

  # `upload(value, part)` returns the answer that stands for a plot or a file.
  encode_submission <- function(answers, seeds, upload) {
    if (length(answers) == 1 && is.null(names(answers)) && is.list(answers[[1]]) && !is_plot(answers[[1]])) {
      answers <- answers[[1]]
    }
    parts <- names(answers)
    if (is.null(parts) || !all(nzchar(parts))) {
      raise_error("Name each answer after its part, as in check(\"hw1\", d = mse).")
    }
    if (anyDuplicated(parts)) raise_error("Part ", parts[anyDuplicated(parts)], " is given twice.")
    encode <- function(part) {
      value <- answers[[part]]
      tryCatch(to_json(if (is_upload(value)) upload(value, part) else value), error = function(error) {
        raise_error("Part ", part, " can't be sent: ", conditionMessage(error))
      })
    }
    members <- c(answers = join_items(vapply(parts, encode, ""), parts), seeds = if (!is.null(seeds)) to_json(seeds))
    join_items(members, names(members))
  }

  # HTTP requests

  encode_path_segment <- function(id) {
    if (missing(id) || !is.character(id) || length(id) != 1 || is.na(id) || !nzchar(id)) {
      raise_error("Give the assignment's id first, in quotes, as in check(\"hw1\", d = mse).")
    }
    curl::curl_escape(id)
  }

  send_once <- function(path, body, headers) {
    handle <- curl::new_handle(connecttimeout = 10, timeout = 120, followlocation = FALSE)
    if (is.list(body)) curl::handle_setform(handle, .list = body)
    if (is.character(body)) {
      curl::handle_setopt(handle, copypostfields = charToRaw(enc2utf8(body)))
      headers$`Content-Type` <- "application/json"
    }
    curl::handle_setheaders(handle, .list = headers)
    response <- tryCatch(curl::curl_fetch_memory(paste0(server, path), handle), error = identity)
    if (inherits(response, "error")) {
      return(list(retry = TRUE, error_message = paste0(server, " did not answer: ", conditionMessage(response))))
    }
    content <- tryCatch(error = function(error) NULL, {
      text <- rawToChar(response$content)
      Encoding(text) <- "UTF-8"
      jsonlite::parse_json(text)
    })
    if (!is.list(content)) content <- NULL
    if (response$status_code < 300 && !is.null(content)) return(list(content = content))
    retry_after <- curl::parse_headers_list(response$headers)[["retry-after"]]
    list(
      retry = response$status_code %in% c(429, 502, 503, 504),
      retry_after = if (isTRUE(grepl("^[0-9]+$", retry_after))) min(as.numeric(retry_after), 30),
      error_message = c(content[["detail"]], paste0(server, " answered HTTP ", response$status_code, "."))[[1]]
    )
  }

  send_request <- function(path, body, headers = list(), before_retry = function() NULL) {
    for (retry_delay in c(retry_delays, NA)) {
      response <- send_once(paste0("/api/v1", path), body, headers)
      if (!is.null(response[["content"]])) return(response[["content"]])
      if (!response$retry) raise_error(response$error_message)
      if (is.na(retry_delay)) raise_error(response$error_message, if (!is.null(headers$Authorization)) unconfirmed_message)
      before_retry()
      Sys.sleep(max(retry_delay, response[["retry_after"]]))
    }
  }

  build_auth_headers <- function() {
    # A full sign-in link is accepted too.
    token <- sub(".*/signin#", "", trimws(Sys.getenv("SEEDGRADE_TOKEN")))
    if (!grepl("^[!-~]+$", token, perl = TRUE)) {
      raise_error(
        "submit() needs your token. Put the line SEEDGRADE_TOKEN=your-token in the file ",
        "~/.Renviron, and restart R. Keep it out of the document that you hand in."
      )
    }
    list(Authorization = paste("Bearer", token))
  }

  # Feedback: plain text, which reads the same in the console and in a knitted document

  print_wrapped <- function(text, indent = 0) {
    width <- max(min(getOption("width", 80), 100) - 4, 30)
    writeLines(strwrap(text, width, indent = indent, exdent = indent))
  }

  # The offset rounds a tie up, as the server's pages do.
  format_points <- function(x) {
    sprintf("%g of %g", round(x[["score"]] + 1e-9, 2), round(x[["max_score"]] + 1e-9, 2))
  }

  print_part <- function(id, part, left) {
    print_wrapped(paste(collapse = ", ", c(
      paste0("(", id, ") ", part$status),
      if (part$max_score > 0) format_points(part),
      if (!is.null(left)) paste(left, if (left == 1) "attempt left" else "attempts left")
    )))
    print_wrapped(part$feedback, 4)
    for (cause in part$causes) {
      print_wrapped(paste(if (cause$certainty == "confirmed") "Cause:" else "Possible cause:", cause$message), 4)
    }
  }

  print_report <- function(report) {
    print_wrapped(paste0(report$assignment, ": ", format_points(report), " points"))
    unanswered <- vapply(report$parts, function(part) part$status == "missing", TRUE)
    for (id in names(report$parts)[!unanswered]) {
      print_part(id, report$parts[[id]], report[["attempts_left"]][[id]])
    }
    if (any(unanswered)) print_wrapped(paste("Not sent:", toString(names(report$parts)[unanswered])))
    for (note in report$notes) print_wrapped(paste("Note:", note))
    if (!is.null(report[["id"]])) {
      current_grade <- format_points(list(score = max(report[["grade"]], 0), max_score = report$max_score))
      print_wrapped(paste0("Recorded as submission ", report[["number"]], ". Your grade: ", current_grade, "."))
    }
    invisible(report)
  }

  # The dot keeps R from matching a part named `a` to the first argument.
  submit <- function(.assignment, ..., course = NULL, seeds = NULL) {
    assignment <- encode_path_segment(.assignment)
    # This fails before anything is sent.
    body_without_uploads <- encode_submission(list(...), seeds, function(value, part) NULL)
    headers <- build_auth_headers()
    # "-" is the token's course. A lookup would fail while the server's database is down.
    if (is.null(course)) course <- "-"
    path <- paste0("/courses/", encode_path_segment(course), "/assignments/", assignment)
    # If the server can't keep a file, the other answers go first, to keep their arrival time.
    has_unsent_answers <- !all(vapply(jsonlite::parse_json(body_without_uploads)$answers, is.null, TRUE))
    send_other_answers <- function() {
      if (has_unsent_answers) send_once(paste0("/api/v1", path, "/submissions"), body_without_uploads, headers)
      has_unsent_answers <<- FALSE
    }
    body <- encode_submission(list(...), seeds, function(value, part) {
      upload_path <- paste0(path, "/files?part=", curl::curl_escape(part))
      lapply(unname(list_upload_paths(value, part)), function(file_path) {
        send_request(upload_path, list(file = curl::form_file(file_path)), headers, send_other_answers)
      })
    })
    # Every retry carries the same key, so it is stored once. sample() would move the stream.
    headers$`Idempotency-Key` <- paste0(basename(tempfile("r")), format(Sys.time(), "-%s-%OS6"))
    print_report(send_request(paste0(path, "/submissions"), body, headers))
  }

  function(.assignment, ..., seeds = NULL) {
    path <- paste0("/assignments/", encode_path_segment(.assignment), "/check")
    body <- encode_submission(list(...), seeds, function(value, part) {
      if (is.function(value)) raise_error("it is a function, which only submit() sends, as code.")
      print_wrapped(paste0("Note: a person marks part ", part, ", so only submit() sends it."))
      NULL
    })
    print_report(send_request(path, body))
  }
})

submit <- environment(check)$submit
